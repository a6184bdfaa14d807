#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/policy_options.hpp"
#include "policy/describe.hpp"
#include "policy/judges.hpp"
#include "policy/layers/presets.hpp"
#include "policy/layers/registry_advice.hpp"
#include "policy/loading/options.hpp"
#include "policy/pasted_url.hpp"
#include "policy/repos/repo_judge.hpp"
#include "policy/site.hpp"
#include "policy/termination.hpp"
#include "run/file_request.hpp"

namespace postern::cli {
namespace {

struct ExplainArguments {
    std::vector<std::string> request;
    std::vector<std::string> command;
};

struct ExplainedRequest {
    std::string method;
    policy::Destination destination;
    std::string target;
    bool is_http = true;
    bool is_cleartext = false;
};

std::string parse_method(std::string_view word) {
    auto method = boost::to_upper_copy(std::string(word), std::locale::classic());
    if (method.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ-") == std::string::npos) return method;
    throw Error(fmt::format("'{}' is not an HTTP method; give one URL at a time, with %20 for a space",
                            policy::shown_without_login(word)));
}

// The path is left as it was typed, since that is what the proxy would judge.
ExplainedRequest parse_request(const std::vector<std::string>& arguments) {
    std::vector<std::string_view> words;
    for (const auto& argument : arguments) std::ranges::copy(split_list(argument, ' '), std::back_inserter(words));
    if (words.empty() || words.size() > 2) throw Error("give one URL, with or without a method before it");
    const auto method = parse_method(words.size() == 2 ? words.front() : "GET");
    auto url = policy::PastedUrl::split(words.back().substr(0, words.back().find('#')));
    if (url.scheme.empty()) url.scheme = "https";
    auto destination = policy::Destination::parse(url.authority, url.usual_port());
    if (const auto bare = policy::Host::parse(url.authority); !destination && bare && url.usual_port()) {
        destination = {*bare, url.usual_port().value()};  // an IPv6 address without brackets
    }
    // Clients differ on whether a backslash ends the host.
    if (!destination || std::ranges::count(words.back().begin(), url.authority.end(), '\\') > 0) {
        throw Error(fmt::format("'{}' is not a URL such as https://example.com/path, or HOST:PORT",
                                policy::shown_without_login(words.back())));
    }
    return {method, *destination, (url.rest.starts_with('/') ? "" : "/") + std::string(url.rest), url.is_web(),
            url.usual_port() == 80};
}

std::string request_text(const ExplainedRequest& request) {
    if (!request.is_http) return request.destination.text();
    return fmt::format("{} {}{}", request.method, request.destination.text(),
                       printable(request.target.substr(0, request.target.find('?'))));
}

// Its steps after `block` are those that need the request's body or the host's answer.
policy::RepoRuling repo_ruling(const policy::Judge& judge, const ExplainedRequest& request) {
    if (!judge.repos() || !request.is_http || request.method == "CONNECT")
        return {.step = policy::RepoRuling::Step::pass};
    return judge.repos()->judge({request.destination, request.method, request.target});
}

// The steps that the proxy takes, but for the lookup.
policy::Verdict judge_without_lookup(const policy::Judge& judge, const ExplainedRequest& request) {
    auto verdict = judge.judge_connection(request.destination);
    if (verdict.allowed && !request.is_http && !verdict.may_be_opaque) {
        return {.reason = policy::Reason::malformed, .why = "rules for its requests apply, and this is not HTTP"};
    }
    if (verdict.allowed && verdict.per_request && request.is_http && request.method != "CONNECT") {
        verdict = judge.judge_request(request.destination, request.method, request.target);
        verdict.per_request = true;
    }
    auto ruling = repo_ruling(judge, request);
    if (verdict.allowed && ruling.step == policy::RepoRuling::Step::block) return std::move(ruling.verdict);
    if (verdict.allowed && ruling.lifted_by) {
        verdict.rule = ruling.lifted_by->text;
        verdict.source = ruling.lifted_by->source;
    }
    if (const auto& address = request.destination.host.address(); verdict.allowed && address) {
        if (auto guard = judge.judge_address(request.destination, *address, {}); !guard.allowed) return guard;
    }
    return verdict;
}

// Clients take these straight to the fence's own loopback, past the proxy.
bool is_own_loopback(const policy::Host& host) {
    return host.text() == "localhost" || host.address() == policy::IpAddress::parse("127.0.0.1") ||
           host.address() == policy::IpAddress::parse("::1");
}

policy::Verdict judge_loopback(const policy::Policy& policy, const ExplainedRequest& request) {
    const auto port = request.destination.port;
    const auto forwarded = std::ranges::find(policy.forward_ports, port, &policy::Sourced<std::uint16_t>::value);
    if (forwarded != policy.forward_ports.end()) {
        return {.allowed = true, .rule = fmt::format("forwarded port {}", port), .source = forwarded->source};
    }
    const auto judge = policy::make_judge(policy);
    auto verdict = judge_without_lookup(*judge, request);
    if (verdict.reason == policy::Reason::denied) return verdict;
    const auto address = request.destination.host.address().value_or(policy::IpAddress::parse("127.0.0.1").value());
    if (verdict.allowed && judge->judge_address(request.destination, address, {}).allowed) return verdict;
    const bool is_locked = std::ranges::count(policy.locks, false, &policy::Lock::options) > 0;
    return {.why = "the command has a loopback of its own, and this port is not forwarded to this machine's",
            .fix = is_locked ? fmt::format("forward_ports: [{}] in your policy", port)
                             : fmt::format("--forward-port {}", port)};
}

std::string detail_line(std::string_view label, const std::string& text) {
    return text.empty() ? "" : fmt::format("  {:<8} {}\n", label, printable(text));
}

std::string details_of_allowed(const policy::Policy& policy, const ExplainedRequest& request) {
    std::string text;
    if (is_own_loopback(request.destination.host)) {
        const auto port = request.destination.port;
        if (std::ranges::count(policy.forward_ports, port, &policy::Sourced<std::uint16_t>::value) > 0) return text;
        text += detail_line("unless",
                            fmt::format("the client heeds NO_PROXY, as most do: then use --forward-port {}", port));
    }
    const auto judge = policy::make_judge(policy);
    const auto ruling = repo_ruling(*judge, request);
    if (ruling.verdict.allowed)
        text += detail_line("repo", fmt::format("{} ({})", ruling.verdict.rule, ruling.verdict.source));
    text += detail_line("if", ruling.condition);
    const auto binds = [&](const policy::SecretSpec& secret) { return secret.binds(request.destination); };
    const bool terminated =
        policy::terminates_tls(judge->judge_connection(request.destination), std::ranges::any_of(policy.secrets, binds),
                               request.destination.port);
    for (const auto& secret : policy.secrets) {
        const bool gets_it = secret.goes_in(request.destination, request.method, request.target) ||
                             secret.is_token_request(request.destination, request.method, request.target);
        if (!request.is_http || !gets_it || !(terminated || request.is_cleartext)) continue;
        text += detail_line(
            "secret", fmt::format("{} ({}){}{}", secret.name, secret.source,
                                  secret.sign == policy::Signing::aws_sigv4 ? ", signed again with aws-sigv4" : "",
                                  request.is_cleartext ? ", but never without TLS" : ""));
    }
    if (request.is_http && !request.is_cleartext)
        text += detail_line("tls", terminated ? "terminated" : "passed through");
    if (!request.destination.host.address()) {
        text += detail_line("unless", "the name resolves to a private or denied address, which is not looked up here");
    }
    return text;
}

std::string details_of_blocked(const policy::Policy& policy, const ExplainedRequest& request,
                               const policy::Verdict& verdict) {
    auto text = detail_line("fix", verdict.fix);
    if (!verdict.approvable) return text;
    if (verdict.fix.starts_with("--allow")) {
        const auto site = policy::Site::here();
        auto names = policy::presets_for_advice().allowing(request.destination);
        const policy::RegistryHints hints({site.folders.home, site.workspace});
        const auto hinted = hints.preset_for(request.destination, policy::RegistryHints::From::lock_files_too);
        if (names.empty() && hinted) names.push_back(*hinted);
        for (const auto& name : names) text += detail_line("or", "--preset " + name);
    }
    if (!policy.ask.value && !policy.reviewer.value) return text;
    return text + detail_line("unless", policy.reviewer.value.value_or("the person asked") + " approves it");
}

int explain_request(const policy::Policy& policy, const ExplainedRequest& request) {
    const auto verdict = is_own_loopback(request.destination.host)
                             ? judge_loopback(policy, request)
                             : judge_without_lookup(*policy::make_judge(policy), request);
    auto text = fmt::format("{}: {}\n", verdict.allowed ? "allowed" : "blocked", request_text(request));
    if (!verdict.allowed)
        text += detail_line("reason", fmt::format("{}: {}", policy::reason_code(verdict.reason), verdict.why));
    if (!verdict.rule.empty()) text += detail_line("rule", fmt::format("{} ({})", verdict.rule, verdict.source));
    text += verdict.allowed ? details_of_allowed(policy, request) : details_of_blocked(policy, request, verdict);
    write_all(STDOUT_FILENO, text, "the output");
    return verdict.allowed ? 0 : 1;
}

// The policy can be explained even where no fence could be built for it.
void add_home_view(std::vector<policy::Setting>& settings, const policy::Policy& policy,
                   const std::vector<std::string>& command) try {
    for (const auto& [key, path, reason] : run::describe_home_view(policy, command))
        settings.push_back({key, {{path, {policy::Source::Kind::built_in, std::string(reason)}}}});
} catch (const Error& error) {
    settings.push_back({"files.open", {{"unknown", {policy::Source::Kind::built_in, error.what()}}}});
}

int explain_policy(const policy::Policy& policy, const std::vector<std::string>& command) {
    auto settings = policy::describe(policy);
    if (policy.allow.empty()) settings.insert(settings.begin(), {"allow", {{"nothing"}}});
    add_home_view(settings, policy, command);
    std::size_t width = 0;
    for (const auto& setting : settings) {
        for (const auto& line : setting.values) width = std::max(width, line.value.size());
    }
    width = std::min<std::size_t>(width, 60);
    std::string text;
    for (const auto& setting : settings) {
        for (const auto& [value, source] : setting.values) {
            text += fmt::format("{:<18} {:<{}}  {}\n", setting.key, printable(value), width,
                                source ? printable(source.text) : "default");
        }
    }
    write_all(STDOUT_FILENO, text, "the output");
    return 0;
}

}  // namespace

void add_explain_command(CommandLine& line) {
    auto& command =
        line.add("explain", "Show the verdict for a URL, or the whole policy, with the source of each rule");
    command.description =
        "With a URL it exits 0 if that is allowed and 1 if it is blocked. It opens no connection and reads no secret.\n"
        "A command after -- selects the policy's commands: entries for it, and is not run.";
    auto& arguments = command.state<ExplainArguments>();
    command.positional("[METHOD] URL", "The request to judge; HOST:PORT will do for a URL", arguments.request);
    const auto& options = declare_policy_options(command, policy::OptionsOf::explain);
    command.trailing_command = &arguments.command;
    command.example("postern explain", "The policy in force here");
    command.example("postern explain --preset pypi POST https://pypi.org/legacy/", "Would this request get out?");
    command.example("postern explain -- git fetch", "The policy for one command");
    command.action = [&arguments, &options] {
        const auto policy = policy::load_policy(options, arguments.command);
        return arguments.request.empty() ? explain_policy(policy, arguments.command)
                                         : explain_request(policy, parse_request(arguments.request));
    };
}

}  // namespace postern::cli
