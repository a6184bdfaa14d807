#include <fmt/core.h>
#include <unistd.h>

#include <map>
#include <set>
#include <sstream>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/say.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "policy/layers/policy_file.hpp"
#include "policy/layers/project.hpp"
#include "policy/loading/surroundings.hpp"

namespace postern::cli {
namespace {

struct PolicyLine {
    std::string text;
    std::string under;  // a digest of the keys above it, since a rule that moves from deny to allow has changed

    auto operator<=>(const PolicyLine&) const = default;
};

std::vector<PolicyLine> lines_of(std::string_view content) {
    std::istringstream text(policy::clean_yaml(content));
    std::vector<PolicyLine> lines;
    std::map<std::size_t, std::string> open_keys;  // by indentation
    for (std::string line; std::getline(text, line);) {
        const auto indentation = line.find_first_not_of(" -");
        auto& added = lines.emplace_back(PolicyLine{line});
        if (indentation == std::string::npos || line[indentation] == '#') continue;
        open_keys.erase(open_keys.lower_bound(indentation), open_keys.end());
        if (!open_keys.empty()) added.under = open_keys.rbegin()->second;
        open_keys[indentation] = sha256_hex(added.under + line.substr(0, line.find(':')));
    }
    return lines;
}

// The whole file. After a change, + marks the lines that are new, and those that have gone follow with -.
std::string listing(const std::string& content, const std::optional<std::string>& trusted) {
    const auto before = lines_of(trusted.value_or(content));
    std::multiset<PolicyLine> unmatched(before.begin(), before.end());
    std::string text;
    for (const auto& line : lines_of(content)) {
        const bool is_new = unmatched.extract(line).empty();
        text += fmt::format("{} {}\n", is_new ? '+' : ' ', printable(line.text));
    }
    for (const auto& line : before) {
        if (unmatched.extract(line)) text += fmt::format("- {}\n", printable(line.text));
    }
    return text;
}

int trust_project(bool forget) {
    const policy::PolicySurroundings here;
    if (!forget) policy::refuse_misnamed_project_policy(here.workspace());
    const auto file = policy::find_project_policy(here.workspace());
    if (!file) throw Error("there is no .postern.yaml in this folder or above it");
    const auto name = printable(file->native());
    if (forget) {
        say(name + (policy::forget_trust(here.folders(), *file) ? " is no longer trusted" : " was not trusted"));
        return 0;
    }
    const auto content = policy::read_project_policy(*file);
    policy::parse_policy(content, name, {here.folders().home, file->parent_path()});
    write_all(STDOUT_FILENO, listing(content, policy::trusted_content(here.folders(), *file)), "the output");
    policy::record_trust(here.folders(), *file, content);
    say(fmt::format("{} is trusted for as long as it stays as shown; 'postern trust --forget' undoes this", name));
    return 0;
}

}  // namespace

void add_trust_command(CommandLine& line) {
    auto& command = line.add("trust", "Show the project's .postern.yaml and accept this exact content");
    command.description =
        "A project's policy can open hosts and run programs, so one that is new or has changed stops every run until "
        "it is trusted.";
    auto& forget = command.state<bool>();
    command.flag("--forget", "Stop trusting it", forget);
    command.example("postern trust");
    command.action = [&forget] { return trust_project(forget); };
}

}  // namespace postern::cli
