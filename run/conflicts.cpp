#include "run/conflicts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/say.hpp"

namespace postern::run {
namespace {

// Devices and pipes, such as /dev/null, may be shared.
bool are_one_stored_file(const std::filesystem::path& one, const std::filesystem::path& other) {
    std::error_code error;
    const auto resolved = [&](const auto& path) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
    };
    const auto file = resolved(one);
    return !error && file == resolved(other) && !std::filesystem::is_other(one, error);
}

void refuse_what_needs_a_fence(const policy::PolicyOptions& options) {
    for (const char* option : {"--secret", "--deny", "--hide", "--inspect", "--gateway", "--learn", "--learn-into"}) {
        if (options.has(option))
            throw Error(fmt::format("{} needs the fence, so it cannot go with --unconfined", option));
    }
    if (const auto mode = options.find("--mode");
        mode && *mode != policy::file_mode_name(policy::FileMode::full_access)) {
        throw Error(fmt::format("--mode {} needs the fence, so it cannot go with --unconfined", *mode));
    }
}

// Clients keep that name from the proxy, and the proxy blocks it as private, so the option could never work.
void point_localhost_to_forwarding(const policy::Policy& policy) {
    if (!policy.allow_private.empty() || !policy.forward_ports.empty() || policy.gateway.value) return;
    for (const auto& rule : policy.allow) {
        const auto& hosts = rule.hosts;
        if (rule.source.kind != policy::Source::Kind::option || hosts.kind != policy::HostPattern::Kind::name ||
            hosts.name != "localhost")
            continue;
        say(fmt::format(
            "--allow {} opens nothing: the command's own servers need no rule, and for this machine's, "
            "add --forward-port {}",
            rule.text, hosts.ports.kind == policy::Ports::Kind::one ? std::to_string(hosts.ports.number) : "PORT"));
    }
}

}  // namespace

std::vector<std::filesystem::path> files_that_postern_writes(const policy::PolicyOptions& options,
                                                             const policy::Site& site) {
    std::vector<std::filesystem::path> files;
    if (const auto report = options.find("--report")) files.push_back(site.workspace / *report);
    std::error_code missing;
    if (const auto learned = options.find("--learn-into");
        learned && std::filesystem::exists(site.workspace / *learned, missing))
        files.push_back(site.workspace / *learned);
    return files;
}

void refuse_shared_files(const policy::PolicyOptions& options, const policy::Policy& policy) {
    std::vector<std::pair<std::filesystem::path, std::string>> files;  // each with its use
    files.reserve(policy.policy_files.size());
    for (const auto& file : policy.policy_files) files.emplace_back(file, "a policy");
    for (const auto& [name, value] : options.given) {
        if (name == "--policy" || name == "--learn-into") files.emplace_back(value, "a policy");
    }
    const auto claim = [&](const std::optional<std::filesystem::path>& path, const std::string& use) {
        if (!path) return;
        for (const auto& [file, other_use] : files) {
            if (are_one_stored_file(*path, file))
                throw Error(fmt::format("{} cannot be both {} and {}", path->native(), other_use, use));
        }
        files.emplace_back(*path, use);
    };
    const std::optional<std::filesystem::path> named_log = options.find("--audit");
    claim(policy.audit.file.value ? policy.audit.file.value : named_log, "the audit log");
    claim(options.find("--report"), "the report");
}

void refuse_contradictions(const policy::PolicyOptions& options, const policy::Policy& policy) {
    point_localhost_to_forwarding(policy);
    if (policy.requests.unconfined) refuse_what_needs_a_fence(options);
    for (const auto& request : policy.requests.rules) {
        const auto deny =
            std::ranges::find_if(policy.deny, [&](const policy::Rule& rule) { return rule.covers(request); });
        if (deny == policy.deny.end()) continue;
        throw Error(fmt::format("the request to reach {} is denied: no approval lifts the deny rule '{}' ({})",
                                request.text, deny->text, deny->source));
    }
    for (const auto& port : policy.forward_ports) {
        if (std::ranges::count(policy.publish_ports, port.value, &policy::Sourced<std::uint16_t>::value) == 0) continue;
        throw Error(fmt::format("port {} cannot be both forwarded and published: that would be a loop", port.value));
    }
}

}  // namespace postern::run
