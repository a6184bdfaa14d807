#include "policy/loading/npm_registries.hpp"

#include <boost/json/parse.hpp>
#include <fmt/core.h>
#include <sys/stat.h>

#include "base/credentials/url_login.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/paths/private_folder.hpp"
#include "base/process/outside_program.hpp"
#include "base/replace_file.hpp"
#include "base/text.hpp"
#include "policy/layers/project.hpp"

namespace postern::policy {
namespace {

struct NpmAnswer {
    std::string user_file;
    std::string global_file;
    std::vector<std::string> registries;
};

// No variable may open a host, and tools that run scripts put the workspace's npm settings into variables.
Environment environment_for_npm() {
    auto environment = current_environment();
    std::erase_if(environment, [](const auto& variable) {
        const auto& name = variable.first;
        return lowered(name).starts_with("npm_") || name.starts_with("NODE_") || name == "PREFIX" || name == "DESTDIR";
    });
    return environment;
}

// The file, and the variables that it takes a registry from, as in registry=${MIRROR}.
std::string state_of_settings(const std::string& file, const Environment& environment) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored) || ::access(file.c_str(), R_OK) != 0) return "none";
    const auto text = read_policy_if_present(file).value_or("");
    auto state = text;
    for (const auto line : split_list(text, '\n')) {
        if (!trimmed(line.substr(0, line.find('='))).ends_with("registry")) continue;
        for (const auto& [name, value] : environment) {
            if (line.find("${" + name) != std::string_view::npos) state += fmt::format("\n{}={}", name, value);
        }
    }
    return state;
}

std::string fingerprint(const OutsideProgram& npm, const NpmAnswer& answer, const Environment& environment) {
    struct stat program{};
    checked(::stat(npm.file().c_str(), &program), npm.file().native());
    return sha256_hex(fmt::format("1 {} {}\n{}\n{}", npm.file().native(), program.st_ctime,
                                  state_of_settings(answer.user_file, environment),
                                  state_of_settings(answer.global_file, environment)));
}

std::string without_login(std::string_view registry) {
    auto url = replace_url_login(registry, "");
    url.erase(url.find_last_not_of('/') + 1);
    return url;
}

NpmAnswer ask_npm(const OutsideProgram& npm) {
    const auto outcome = npm.run({.keep_errors = true});
    boost::system::error_code error;
    const auto parsed = boost::json::parse(outcome.output, error);
    if (!outcome.succeeded() || !parsed.is_object()) {
        throw Error("'npm config list --json' failed: " + printable(trimmed(outcome.errors).substr(0, 300)));
    }
    NpmAnswer answer{.registries = {""}};
    for (const auto& [key, value] : parsed.get_object()) {
        if (!value.is_string()) continue;
        const std::string text(value.get_string());
        if (key == "userconfig") answer.user_file = text;
        if (key == "globalconfig") answer.global_file = text;
        if (!text.starts_with("http") || text.find("://") == std::string::npos) continue;
        if (key == "registry") answer.registries.front() = without_login(text);
        if (key.starts_with('@') && key.ends_with(":registry")) answer.registries.push_back(without_login(text));
    }
    if (answer.registries.front().empty())
        throw Error("npm shows no registry, which happens if its URL holds a password");
    return answer;
}

// The record has one value a line: the fingerprint, the two files, and then the registries.
std::vector<std::string> registries_of(const OutsideProgram& npm, const std::filesystem::path& record,
                                       const Environment& environment) {
    const auto text = read_policy_if_present(record).value_or("");
    if (const auto lines = split_list(text, '\n'); lines.size() > 3) {
        const NpmAnswer kept{std::string(lines[1]), std::string(lines[2]), {lines.begin() + 3, lines.end()}};
        if (lines[0] == fingerprint(npm, kept, environment)) return kept.registries;
    }
    auto answer = ask_npm(npm);
    auto fresh =
        fmt::format("{}\n{}\n{}\n", fingerprint(npm, answer, environment), answer.user_file, answer.global_file);
    for (const auto& url : answer.registries) fresh += url + '\n';
    try {
        make_private_folder(record.parent_path());
        replace_file(record, fresh);
    } catch (const Error&) {
        return answer.registries;  // with a read-only home, each launch asks
    }
    return answer.registries;
}

}  // namespace

std::vector<std::string> npm_registries(const UserFolders& folders, const WritablePlaces& places) {
    try {
        const auto environment = environment_for_npm();
        // It runs in /, so it finds no project's .npmrc.
        const OutsideProgram npm({"npm", "config", "list", "--json", "--no-update-notifier", "--logs-max=0"}, places,
                                 environment);
        return registries_of(npm, folders.state / "npm-registries", environment);
    } catch (const Error& error) {
        throw Error(
            fmt::format("cannot ask npm for your registry: {}; name the registry with --allow in place of the preset",
                        error.what()));
    }
}

}  // namespace postern::policy
