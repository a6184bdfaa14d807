#include "launcher/json_merge.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace postern::launcher {
namespace {

void repeat_changes(const boost::json::object& before, const boost::json::object& after, boost::json::object& other) {
    for (const auto& member : before)
        if (!after.contains(member.key())) other.erase(member.key());
    for (const auto& member : after) {
        const auto* was = before.if_contains(member.key());
        if (was != nullptr && *was == member.value()) continue;
        auto& target = other[member.key()];
        if (target.is_object() && member.value().is_object()) {
            repeat_changes(was != nullptr && was->is_object() ? was->get_object() : boost::json::object(),
                           member.value().get_object(), target.get_object());
        } else {
            target = member.value();
        }
    }
}

boost::json::value json_or_null(std::string_view text) {
    boost::system::error_code ignored;
    return boost::json::parse(text, ignored);
}

}  // namespace

std::optional<std::string> merged_json(std::string_view before, std::string_view after, std::string_view other) {
    const auto old = json_or_null(before);
    const auto changed = json_or_null(after);
    auto merged = json_or_null(other);
    if (!old.is_object() || !changed.is_object() || !merged.is_object()) return std::nullopt;
    repeat_changes(old.get_object(), changed.get_object(), merged.get_object());
    return boost::json::serialize(merged);
}

}  // namespace postern::launcher
