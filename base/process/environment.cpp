#include "base/process/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/credentials/credentials.hpp"
#include "base/text.hpp"

namespace postern {
namespace {

constexpr std::string_view git_key = "GIT_CONFIG_KEY_";
constexpr std::string_view git_value = "GIT_CONFIG_VALUE_";

// The value of one of git's settings goes by the last part of that setting's name.
std::string_view meaning_of(std::string_view name, const Environment& environment) {
    if (!name.starts_with(git_value)) return name;
    const auto key = environment.find(std::string(git_key).append(name.substr(git_value.size())));
    if (key == environment.end() || equals_ignoring_case(key->second, "user.signingkey")) return name;
    return std::string_view(key->second).substr(key->second.rfind('.') + 1);
}

// git stops at a number below GIT_CONFIG_COUNT that lacks its key or its value.
void renumber_git_settings(Environment& environment) {
    const auto count = environment.find("GIT_CONFIG_COUNT");
    if (count == environment.end()) return;
    std::size_t given = 0;
    std::from_chars(count->second.data(), count->second.data() + count->second.size(), given);
    given = std::min(given, 2 * environment.size());
    std::size_t kept = 0;
    for (std::size_t number = 0; number < given; ++number) {
        const auto key = environment.extract(std::string(git_key) + std::to_string(number));
        const auto value = environment.extract(std::string(git_value) + std::to_string(number));
        if (!key || !value) continue;
        environment[std::string(git_key) + std::to_string(kept)] = key.mapped();
        environment[std::string(git_value) + std::to_string(kept++)] = value.mapped();
    }
    count->second = std::to_string(kept);
}

}  // namespace

Environment current_environment() {
    Environment environment;
    for (char** entry = environ; entry && *entry; ++entry) {
        const std::string_view text = *entry;
        if (const auto equals = text.find('='); equals != std::string_view::npos)
            environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return environment;
}

std::vector<std::string> withhold_credentials(Environment& environment, const std::vector<std::string>& pass) {
    std::vector<std::string> withheld;
    for (const auto& [name, value] : environment) {
        const bool is_credential = looks_like_credential(meaning_of(name, environment), value);
        if (is_credential && std::ranges::find(pass, name) == pass.end()) withheld.push_back(name);
    }
    for (const auto& name : withheld) environment.erase(name);
    if (std::ranges::any_of(withheld, [](const auto& name) { return name.starts_with("GIT_CONFIG_"); }))
        renumber_git_settings(environment);
    return withheld;
}

}  // namespace postern
