#include "policy/loading/option_table.hpp"

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/layers/presets.hpp"

namespace postern::policy {
namespace option_table {
namespace {

using Value = const OptionValue&;
using enum WhenLocked;
using enum AlsoFor;

constexpr bool many = true;
constexpr bool once = false;

void add_rule(std::vector<Rule>& rules, Purpose purpose, Value value) {
    rules.push_back(Rule::parse(value.text, purpose, value.source));
}

void add_path(PathList& paths, Value value) {
    paths.push_back({value.base.resolve(value.text), value.source});
}

// A missing path is no error here, so a list would hide nothing and say nothing.
void add_hidden(Value value) {
    const auto paths = value.base.expand(value.text);
    std::error_code ignored;
    if (value.text.find(',') != std::string::npos &&
        (paths.empty() || !std::filesystem::exists(paths.front(), ignored))) {
        throw Error("give each path an option of its own");
    }
    for (const auto& path : paths) value.policy.files.hide.push_back({path, value.source});
}

void add_port(SourcedList<std::uint16_t>& ports, Value value) {
    ports.push_back({parse_port_number(value.text), value.source});
}

// People write NAME=VALUE by mistake, so nothing that could be a value is repeated in a message.
Rule parse_host_of_option(std::string_view text) {
    const auto host = trimmed(text);
    const bool looks_like_host = host.find_first_of(".:*") != std::string_view::npos || host.size() < 16;
    try {
        if (looks_like_host) return parse_secret_host(host);
    } catch (const Error&) {
        if (host.starts_with('*')) throw;
    }
    throw Error(
        "after NAME= come the hosts that may get the secret, such as api.example.com; its value comes "
        "from $NAME");
}

// One secret may be given in several options, whose hosts add up.
void add_secret(Value value) {
    const std::string_view text = value.text;
    const auto equals = text.find('=');
    const auto name = parse_variable_name(trimmed(text.substr(0, equals)));
    auto& secrets = value.layer.secrets;
    auto secret = std::ranges::find(secrets, name, &SecretDraft::name);
    if (secret == secrets.end()) secret = secrets.insert(secret, {name, value.source});
    if (equals == std::string_view::npos) return;
    const auto hosts = split_list(text.substr(equals + 1));
    if (hosts.empty()) throw Error("no host follows NAME=");
    for (const auto host : hosts) secret->hosts.push_back(parse_host_of_option(host));
}

constexpr std::array rows = std::to_array<PolicyOption>({
    {"--allow", "RULE", many, refused, serve,
     "Allow a host: example.com, *.example.com:8443, 'GET example.com/docs/**'",
     [](Value v) { add_rule(v.policy.allow, Purpose::allow, v); }},
    {"--deny", "RULE", many, accepted, serve, "Block a host, whatever allows it, without failing the run",
     [](Value v) { add_rule(v.policy.deny, Purpose::deny, v); }},
    {"--allow-private", "CIDR", many, refused, serve, "Let allowed names resolve to these private addresses",
     [](Value v) { v.policy.allow_private.push_back({Network::parse(v.text), v.source}); }},
    {"--preset", "NAME", many, refused, serve, "Open what one tool needs; 'postern presets' lists them",
     [](Value v) {
         for (const auto name : split_list(v.text)) v.policy.presets.push_back({parse_preset_name(name), v.source});
     }},
    {"--repo", "OWNER/NAME[:BRANCH]", many, refused, serve,
     "Let a code host take writes for one more repository: acme/shop, 'acme/shop:agent/*', '*'",
     [](Value v) { v.policy.repos.push_back(RepoRule::parse(v.text, v.source)); }},
    {"--secret", "NAME[=HOST,...]", many, refused, serve,
     "Put a placeholder in $NAME, and the real value in requests to these hosts, or to a preset's", add_secret},
    {"--pass-env", "NAME", many, refused, explain, "Let through a variable that looks like a credential",
     [](Value v) { v.policy.pass_env.push_back({parse_variable_name(v.text), v.source}); }},
    {"--mode", "MODE", once, accepted_if_stricter, explain,
     "What may be written: read-only, workspace-write (the default) or full-access",
     [](Value v) { v.policy.files.mode = {parse_file_mode(v.text), v.source}; }},
    {"--write", "PATH", many, refused, explain, "Make one more path writable, or lift one protection",
     [](Value v) { add_path(v.policy.files.write, v); }},
    {"--hide", "PATH", many, accepted, explain, "Make one more path unreadable: .env, '.env.*'", add_hidden},
    {"--show", "PATH", many, refused, explain, "Let the command read a path that is closed or hidden",
     [](Value v) { add_path(v.policy.files.show, v); }},
    {"--allow-socket", "PATH", many, refused, explain, "Let the command reach one Unix socket outside the fence",
     [](Value v) { add_path(v.policy.sockets, v); }},
    {"--sign-commits", "", once, refused, explain, "Let git sign through your SSH or GnuPG agent, and get no key",
     [](Value v) { v.policy.sign_commits = {true, v.source}; }},
    {"--forward-port", "N", many, refused, explain, "Let the command's localhost:N reach this machine's",
     [](Value v) { add_port(v.policy.forward_ports, v); }},
    {"--publish-port", "N", many, refused, explain, "Let this machine's loopback port N reach the command's",
     [](Value v) { add_port(v.policy.publish_ports, v); }},
    {"--inspect", "", once, accepted, serve, "Terminate TLS for every host, to check and log each request",
     [](Value v) { v.policy.inspect = {true, v.source}; }},
    {"--ask", "", once, refused, explain, "Ask a person about what is not allowed",
     [](Value v) { v.policy.ask = {true, v.source}; }},
    {"--reviewer", "PROGRAM", once, refused, explain, "Ask a program about what is not allowed",
     [](Value v) { v.policy.reviewer = {v.base.resolve_program(v.text), v.source}; }},
    {"--request", "RULE", many, accepted, explain, "Ask, before the start, to allow this for one command",
     [](Value v) { add_rule(v.policy.requests.rules, Purpose::allow, v); }},
    {"--request-repo", "OWNER/NAME[:BRANCH]", many, accepted, explain,
     "Ask, before the start, to write to this repository for one command",
     [](Value v) { v.policy.requests.repos.push_back(RepoRule::parse(v.text, v.source)); }},
    {"--request-write", "PATH", many, accepted, explain, "Ask, before the start, to make this writable for one command",
     [](Value v) { add_path(v.policy.requests.write, v); }},
    {"--unconfined", "", once, accepted, explain, "Ask, before the start, to run one command without the fence",
     [](Value v) { v.policy.requests.unconfined = true; }},
    {"--learn", "", once, refused, explain, "Let unlisted public hosts through, then print the policy that allows them",
     [](Value v) { v.policy.learn = {true, v.source}; }},
    {"--learn-into", "FILE", once, refused, explain, "Like --learn, but add the hosts to this policy file",
     [](Value v) { v.policy.learn = {true, v.source}; }},
    {"--policy", "FILE", many, refused, serve, "Read one more policy file, which needs no trust", nullptr},
    {"--no-project-policy", "", once, refused, explain, "Do not read .postern.yaml", nullptr},
    {"--gateway", "URL", once, refused, none,
     "Send traffic through a postern gateway, with the grant in $POSTERN_GRANT",
     [](Value v) { v.policy.gateway = {v.text, v.source}; }},
    {"--audit", "FILE", once, refused, serve, "Append the audit log to this file",
     [](Value v) { v.policy.audit.file = {v.text == "-" ? "-" : v.base.resolve(v.text), v.source}; }},
    {"--report", "FILE", once, refused, none, "Write the outcome to this file as JSON", nullptr},
    {"--keep-exit-code", "", once, refused, none, "Exit with the command's code even after a block, never with 77",
     nullptr},
    {"--quiet", "", once, accepted, none, "Leave out the opening line; blocks are still reported", nullptr},
});

}  // namespace
}  // namespace option_table

std::span<const PolicyOption> policy_option_table() {
    return option_table::rows;
}

}  // namespace postern::policy
