#include "gateway/grants/grant.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/duration.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/random.hpp"
#include "base/say.hpp"
#include "base/text.hpp"
#include "base/utc_time.hpp"
#include "cli/commands.hpp"
#include "gateway/grants/encoding.hpp"
#include "policy/layers/layer.hpp"
#include "policy/layers/self_hosted.hpp"
#include "policy/loading/options.hpp"

namespace postern::cli {
namespace {

struct GrantOptions {
    std::string keys;
    std::string ttl = "1h";
    std::optional<std::string> subject;
    std::vector<std::string> allow;
    std::vector<std::string> presets;
    std::vector<std::string> repos;
    std::vector<std::string> secrets;
    bool quiet = false;
};

std::chrono::seconds grant_lifetime(const std::string& text) {
    const auto lifetime = parse_duration(text);
    if (!lifetime || lifetime->count() == 0 || *lifetime > limits::grant_lifetime) {
        throw Error(fmt::format("--ttl takes a time from 1s to {}d, such as 10m or 1h30m, not '{}'",
                                limits::grant_lifetime.count(), printable(text)));
    }
    return *lifetime;
}

std::string grant_subject(const std::string& text) {
    if (trimmed(text).empty() || text.size() > limits::grant_subject_bytes || printable(text) != text) {
        throw Error(fmt::format("--subject takes 1 to {} bytes of printable text", limits::grant_subject_bytes));
    }
    return std::string(trimmed(text));
}

std::string granted_secret(const std::string& name) {
    if (name.find('=') != std::string::npos) {
        throw Error("--secret takes only a name here: the gateway's policy holds each secret's value and hosts");
    }
    return policy::parse_variable_name(name);
}

gateway::Grant grant_for(const GrantOptions& options, const std::vector<gateway::IssuerKey>& keys) {
    using namespace std::chrono;
    const auto now = system_clock::now();
    gateway::Grant grant{.id = "g" + base64url_encode(random_bytes(12)),
                         .issued = floor<seconds>(now),
                         .expires = ceil<seconds>(now) + grant_lifetime(options.ttl)};
    grant.subject = options.subject ? grant_subject(*options.subject) : grant.id;
    if (!options.presets.empty()) grant.allow = policy::preset_rules(options.presets);
    for (const auto& text : options.allow)
        grant.allow.push_back(policy::Rule::parse(text, policy::Purpose::allow, policy::Source::option("--allow")));
    for (const auto& text : options.repos)
        grant.repos.push_back(policy::RepoRule::parse(text, policy::Source::option("--repo")));
    for (const auto& name : options.presets) {
        if (policy::without_host(name) != name) grant.code_hosts.push_back(policy::canonical_preset_name(name));
    }
    for (const auto& name : options.secrets) grant.secrets.push_back(granted_secret(name));
    // All of them, because replicas go on to the next key's certificate when the oldest is deleted.
    for (const auto& key : keys) grant.listener_pins.push_back(key.listener_pin);
    return grant;
}

int print_grant(const GrantOptions& options) {
    const auto keys = gateway::read_issuer_keys(options.keys);
    const auto grant = grant_for(options, keys);
    write_all(STDOUT_FILENO, gateway::sign_grant(grant, keys.back()) + '\n', "the grant");
    if (!options.quiet) say(fmt::format("grant {} ends at {}", grant.id, time_text(grant.expires)));
    if (grant.allow.empty()) say("this grant opens no host: name some with --allow");
    return 0;
}

}  // namespace

void add_grant_command(CommandLine& line) {
    auto& command = line.add("grant", "Print a signed, expiring token for a gateway");
    auto& options = command.state<GrantOptions>();
    command.description =
        "A request must be allowed by both the grant and the gateway's policy. Issuing needs neither "
        "the gateway nor the value of any secret.";
    command.option("--keys", "DIR", "The folder with the issuer's key, from keygen", options.keys).required = true;
    command.option("--allow", "RULE", "Hosts that the holder may reach", options.allow);
    command.option("--preset", "NAME", "The hosts that a preset opens", options.presets);
    command.option("--repo", "OWNER/NAME[:BRANCH]", "A repository that the holder may write to", options.repos);
    command.option("--secret", "NAME", "A secret of the gateway's that the holder may use", options.secrets);
    command.option("--ttl", "TIME", "How long the grant lasts, such as 10m (default: 1h)", options.ttl);
    command.option("--subject", "NAME", "Whom it is for, as the audit log will say (default: its id)", options.subject);
    command.flag("--quiet", "Do not state its id and end on stderr", options.quiet);
    command.example("postern grant --keys keys/ --ttl 10m --allow api.github.com --secret GH_TOKEN");
    command.action = [&options] { return print_grant(options); };
}

}  // namespace postern::cli
