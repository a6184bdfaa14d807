#include "run/agents/hook_scripts.hpp"

#include <boost/json/value.hpp>

#include <algorithm>

#include "base/error.hpp"
#include "base/paths/path_resolver.hpp"
#include "launcher/plan/home_list.hpp"
#include "policy/shell/shell_line.hpp"
#include "secrets/settings/tools_files.hpp"

namespace postern::run {
namespace {

void add_hook_lines(const boost::json::value& value, std::vector<std::string>& lines) {
    if (value.is_string() && !value.get_string().empty()) lines.emplace_back(value.get_string());
    if (value.is_array())
        for (const auto& item : value.get_array()) add_hook_lines(item, lines);
    if (value.is_object())
        for (const auto& member : value.get_object())
            if (member.key() == "command" || !member.value().is_string()) add_hook_lines(member.value(), lines);
}

void add_named_path(std::string word, const std::filesystem::path& home, std::vector<std::filesystem::path>& paths) {
    for (const std::string_view start : {"~/", "$HOME/", "${HOME}/"})
        if (word.starts_with(start)) word.replace(0, start.size() - 1, home.native());
    if (word.starts_with('/')) paths.push_back(std::filesystem::path(word).lexically_normal());
}

bool lies_in_one_of(const std::string& path, const policy::PathList& places) {
    return std::ranges::any_of(places, [&](const auto& place) { return is_within(path, place.value.native()); });
}

// Empty unless it is a program. A link that a command could have left is followed only among protected settings.
std::string script_to_open(const std::filesystem::path& named, const policy::Policy& policy,
                           const WritablePlaces& places) try {
    const auto found = Resolver()(named.native());
    if (!found.is_file() || !secrets::is_program_file(found.path)) return {};
    if (!places.is_redirected(found)) return named;
    const auto is_users_link = [&](const std::string& link) {
        return lies_in_one_of(link, policy.files.protect) && !lies_in_one_of(link, policy.files.write);
    };
    return std::ranges::all_of(found.links, is_users_link) ? found.path : "";
} catch (const Error&) {
    return {};  // it stays closed, and a try is named
}

}  // namespace

std::vector<std::filesystem::path> paths_in_line(const std::string& line, const std::filesystem::path& home) {
    std::vector<std::filesystem::path> paths;
    add_named_path(line, home, paths);  // an item of a list has no quotes
    for (const auto& command : policy::read_shell_line(line).value_or(policy::ShellLine()).commands) {
        for (const auto& word : command.words) {
            auto text = line.substr(word.start, word.end - word.start);
            std::erase_if(text, [](char letter) { return letter == '"' || letter == '\'' || letter == '\\'; });
            if (text.size() < line.size())  // it may be a line in turn, as after `sh -c`
                std::ranges::move(paths_in_line(text, home), std::back_inserter(paths));
        }
    }
    return paths;
}

void HookScripts::add(const boost::json::value& settings, bool is_users, const policy::Policy& policy,
                      const WritablePlaces& places, const std::filesystem::path& home) {
    const launcher::Homes homes(home);
    for (const auto key : launcher::HomeList(homes, false).words("run by agents")) {
        std::vector<std::string> found;
        if (const auto* value = settings.as_object().if_contains(key)) add_hook_lines(*value, found);
        std::ranges::copy(found, std::back_inserter(lines));
        if (!is_users) continue;
        for (const auto& line : found) {
            for (const auto& path : paths_in_line(line, home)) {
                const std::filesystem::path script = script_to_open(path, policy, places);
                if (script.empty() || std::ranges::count(scripts, script.native()) > 0) continue;
                scripts.push_back(script);
                // A folder such as "hooks" also holds what its scripts share.
                if (script.parent_path().filename() == key) scripts.push_back(script.parent_path());
            }
        }
    }
}

bool HookScripts::is_run_by(const std::vector<std::string>& command) const {
    return std::ranges::any_of(lines, [&](const std::string& line) { return command.back().starts_with(line); });
}

void HookScripts::open_in(policy::Policy& policy) const {
    for (const auto& script : scripts) {
        policy.agent_preset.readable.push_back({script, policy.agent.source});
        if (lies_in_one_of(script, policy.files.tool_folders) && !lies_in_one_of(script, policy.files.protect))
            policy.files.protect.push_back({script, policy.agent.source});
    }
}

}  // namespace postern::run
