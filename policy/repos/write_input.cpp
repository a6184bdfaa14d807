#include "policy/repos/write_input.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/repo_rule.hpp"

namespace postern::policy {
namespace {

using LeafVisitor = std::function<void(std::string_view key, const boost::json::value& leaf)>;

// An item of a list has the list's key.
void visit_leaves(std::string_view key, const boost::json::value& value, const LeafVisitor& visit) {
    if (const auto* object = value.if_object()) {
        for (const auto& member : *object) visit_leaves(member.key(), member.value(), visit);
    } else if (const auto* list = value.if_array()) {
        for (const auto& item : *list) visit_leaves(key, item, visit);
    } else if (!value.is_null()) {
        visit(key, value);
    }
}

void visit_leaves(const boost::json::object& object, const LeafVisitor& visit) {
    for (const auto& member : object) visit_leaves(member.key(), member.value(), visit);
}

// Nothing that a server could trim or unescape into another id.
bool is_plain_id(std::string_view id) {
    return !id.empty() && id.size() <= 200 &&
           lowered(id).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-+/=:") == std::string::npos;
}

}  // namespace

MutationTargets MutationTargets::of(const CodeHost& host, const boost::json::object& arguments) {
    MutationTargets targets;
    visit_leaves(arguments, [&](std::string_view key, const boost::json::value& leaf) {
        const bool is_id = std::ranges::count(host.id_fields, key) > 0;
        if (!is_id && std::ranges::count(host.name_fields, key) == 0) return;
        const auto text = leaf.is_string() ? std::string(leaf.get_string()) : "";
        const auto repository = repository_path(text);
        if (is_id ? !is_plain_id(text) : !repository) throw Error(fmt::format("its {} is not a plain id or name", key));
        (is_id ? targets.ids : targets.repositories).push_back(is_id ? text : *repository);
    });
    if (targets.ids.empty() && targets.repositories.empty()) throw Error("it does not say what it changes");
    return targets;
}

std::string node_lookup_body(const CodeHost& host, const std::string& id) {
    return boost::json::serialize(
        boost::json::object{{"query", host.node_query}, {"variables", boost::json::object{{"id", id}}}});
}

std::optional<std::string> moved_ref(const std::string& moves, const boost::json::object& input) {
    const auto open = moves.find('{');
    if (open == std::string::npos) return {};
    const auto* value = input.if_contains(moves.substr(open + 1, moves.size() - open - 2));
    if (!value || !value->is_string() || value->get_string().empty()) return {};
    return moves.substr(0, open) + std::string(value->get_string());
}

std::optional<std::string> find_text_command(const CodeHost& host, const boost::json::object& input) {
    std::optional<std::string> found;
    if (host.text_commands.empty()) return found;
    visit_leaves(input, [&](std::string_view /*key*/, const boost::json::value& leaf) {
        if (!leaf.is_string()) return;
        // GitLab drops carriage returns before it looks.
        const auto text = boost::erase_all_copy(lowered(leaf.get_string()), "\r");
        for (const auto line : split_list(text, '\n')) {
            const auto word = line.substr(0, line.find_first_not_of("/abcdefghijklmnopqrstuvwxyz_"));
            if (std::ranges::count(host.text_commands, word) > 0) found = word;
        }
    });
    return found;
}

}  // namespace postern::policy
