#include "policy/import/workflow.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <set>
#include <sstream>

#include "base/text.hpp"
#include "policy/layers/yaml_tree.hpp"

namespace postern::policy {
namespace {

class WorkflowImporter {
public:
    using Variables = std::map<std::string, std::string>;

    // An `env:` holds for the workflow, job or step that it stands in.
    void read(const YamlNode& node, Variables variables) {
        if (const auto* env = member(node, "env"))
            for (std::size_t at = 0; at + 1 < env->items.size(); at += 2)
                variables[env->items[at].text] = env->items[at + 1].text;
        if (const auto* endpoints = member(node, "allowed-endpoints")) read_endpoints(*endpoints, variables);
        for (const auto& item : node.items)
            if (!item.items.empty()) read(item, variables);
    }

    ImportDraft finish(const std::string& name) && {
        if (lists_.empty()) throw Error(printable(name) + " has no step with harden-runner's allowed-endpoints");
        if (lists_.size() > 1)
            draft_.skip_restriction("allowed-endpoints", "the jobs' lists differ, and are joined into one");
        return std::move(draft_);
    }

private:
    static const YamlNode* member(const YamlNode& map, std::string_view key) {
        for (std::size_t at = 0; map.kind == YamlNode::Kind::map && at + 1 < map.items.size(); at += 2)
            if (map.items[at].text == key) return &map.items[at + 1];
        return nullptr;
    }

    void read_endpoints(const YamlNode& node, const Variables& variables) {
        const auto setting = fmt::format("allowed-endpoints ({})", node.source());
        const RE2 expression(R"(\$\{\{\s*(.*?)\s*\}\})");
        auto text = node.text;
        std::string inside;
        for (re2::StringPiece rest(node.text); RE2::FindAndConsume(&rest, expression, &inside);) {
            const auto found = inside.starts_with("env.") ? variables.find(inside.substr(4)) : variables.end();
            if (found != variables.end()) text += ' ' + found->second;
            if (found == variables.end())
                draft_.skip(setting, fmt::format("only GitHub knows the value of {}", inside));
        }
        RE2::GlobalReplace(&text, expression, " ");
        RE2::GlobalReplace(&text, "#.*|,", " ");
        std::set<std::string> list;
        std::istringstream words(text);
        for (std::string word; words >> word; list.insert(word)) draft_.add_host(Purpose::allow, setting, word);
        lists_.insert(std::move(list));
    }

    ImportDraft draft_;
    std::set<std::set<std::string>> lists_;
};

}  // namespace

ImportDraft import_workflow(std::string_view yaml, const std::string& name) {
    WorkflowImporter importer;
    importer.read(parse_yaml(yaml, name), {});
    return std::move(importer).finish(name);
}

}  // namespace postern::policy
