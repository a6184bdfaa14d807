#include "policy/describe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/shell_words.hpp"
#include "policy/pasted_url.hpp"

namespace postern::policy {
namespace {

using Line = Sourced<std::string>;

struct OriginText {
    std::string operator()(const FromVariable& from) const { return "from $" + from.name; }
    std::string operator()(const FromFile& from) const { return "from " + from.path.native(); }
    // The arguments could hold a password.
    std::string operator()(const FromCommand& from) const {
        return "from the command " + shell_word(from.words.front());
    }
    std::string operator()(const FromMaskedFile& from) const {
        return (from.has_copy ? "masked in " : "from a key in ") + from.path.native();
    }
};

Line line_of(const SecretSpec& secret) {
    std::string text = fmt::format("{} {}, for", secret.name, std::visit(OriginText{}, secret.from));
    for (const auto& rule : secret.rules) text += ' ' + (rule.methods.empty() ? rule.text : shell_word(rule.text));
    if (secret.token_url) text += ", with tokens from " + shell_word(secret.token_url->text);
    if (!secret.places.empty()) text += ", in";
    for (const auto& place : secret.places) text += ' ' + place.text();
    if (secret.exclusive) text += ", exclusive";
    if (secret.sign == Signing::aws_sigv4) text += ", signed again with aws-sigv4";
    if (secret.refresh) text += fmt::format(", read again every {}s", secret.refresh->count());
    return {text, secret.source};
}

Line line_of(const Rule& rule) {
    return {rule.text, rule.source};
}

Line line_of(const RepoRule& rule) {
    return {rule.text + (rule.kind == RepoRule::Kind::upstream ? " (pull requests, issues and comments)" : ""),
            rule.source};
}

std::string text_of(const std::string& text) {
    return text;
}
std::string text_of(const std::filesystem::path& path) {
    return path.native();
}
std::string text_of(const Network& network) {
    return network.text();
}
std::string text_of(std::uint16_t port) {
    return std::to_string(port);
}
std::string text_of(const SecretOrigin& origin) {
    const auto* masked = std::get_if<FromMaskedFile>(&origin);
    return std::visit(OriginText{}, masked ? FromFile{masked->path} : origin);
}
std::string text_of(const ToolVariable& variable) {
    return variable.name + (variable.appends ? " += " : " = ") + variable.value;
}

template <typename Value>
Line line_of(const Sourced<Value>& entry) {
    return {text_of(entry.value), entry.source};
}

class Description {
public:
    explicit Description(std::size_t most_values) : most_values_(most_values) {}

    template <typename Entry>
    void list(std::string_view key, const std::vector<Entry>& entries) {
        if (entries.empty()) return;
        auto& values = settings.emplace_back(Setting{key}).values;
        const auto shown = std::min(entries.size(), most_values_);
        for (const auto& entry : std::span(entries).first(shown)) values.push_back(line_of(entry));
        if (shown < entries.size()) values.push_back({fmt::format("and {} more", entries.size() - shown)});
    }

    void one(std::string_view key, std::string_view value, const Source& source) {
        settings.push_back({key, {{std::string(value), source}}});
    }

    void flag(std::string_view key, const Sourced<bool>& setting) {
        if (setting.value) one(key, "true", setting.source);
    }

    template <typename Value>
    void maybe(std::string_view key, const Sourced<std::optional<Value>>& setting) {
        if (setting.value) one(key, shown_without_login(text_of(*setting.value)), setting.source);
    }

    std::vector<Setting> settings;

private:
    std::size_t most_values_;
};

// A key appears once, however many locks set it.
void describe_locks(const std::vector<Lock>& locks, Description& out) {
    SourcedList<std::string> within;
    SourcedList<std::string> repos;
    SourcedList<std::string> modes;
    for (const auto& lock : locks) {
        if (lock.allow_within && lock.allow_within->empty()) within.push_back({"nothing", lock.source});
        if (lock.allow_within) {
            for (const auto& rule : *lock.allow_within) within.push_back(line_of(rule));
        }
        if (lock.repos_within && lock.repos_within->empty()) repos.push_back({"nothing", lock.source});
        for (const auto& rule : lock.repos_within.value_or(std::vector<RepoRule>())) repos.push_back(line_of(rule));
        if (lock.loosest_mode != FileMode::full_access) {
            modes.push_back({fmt::format("{} at most", file_mode_name(lock.loosest_mode)), lock.source});
        }
    }
    out.list("lock.allow_within", within);
    out.list("lock.repos_within", repos);
    out.list("lock.modes", modes);
    for (const auto& [key, member] :
         {std::pair{"lock.unconfined", &Lock::unconfined}, std::pair{"lock.learn", &Lock::learn},
          std::pair{"lock.options", &Lock::options}}) {
        const auto found = std::ranges::find(locks, false, member);
        if (found != locks.end()) out.one(key, "false", found->source);
    }
}

}  // namespace

std::vector<Setting> describe(const Policy& policy, std::size_t most_values) {
    Description out(most_values);
    out.list("presets", policy.presets);
    out.flag("agent", policy.agent);
    out.list("allow", policy.allow);
    out.list("deny", policy.deny);
    out.list("allow_private", policy.allow_private);
    out.list("repos", policy.repos);
    out.list("secrets", policy.secrets);
    out.list("withheld_secrets", policy.withheld_secrets);
    out.flag("inspect", policy.inspect);
    out.flag("learn", policy.learn);
    out.maybe("gateway", policy.gateway);
    out.one("files.mode", file_mode_name(policy.files.mode.value), policy.files.mode.source);
    out.list("files.write", policy.files.write);
    out.list("files.hide", policy.files.hide);
    out.list("files.show", policy.files.show);
    out.list("files.protect", policy.files.protect);
    out.list("folders", policy.files.tool_folders);
    out.list("scratch", policy.files.scratch);
    out.list("env", policy.environment);
    out.list("pass_env", policy.pass_env);
    out.list("allow_sockets", policy.sockets);
    out.flag("sign_commits", policy.sign_commits);
    out.list("forward_ports", policy.forward_ports);
    out.list("publish_ports", policy.publish_ports);
    out.flag("ask", policy.ask);
    out.maybe("reviewer", policy.reviewer);
    out.list("request", policy.requests.rules);
    out.list("request_repo", policy.requests.repos);
    out.list("request_write", policy.requests.write);
    out.flag("unconfined", {policy.requests.unconfined, Source::option("--unconfined")});
    describe_locks(policy.locks, out);
    out.maybe("audit.file", policy.audit.file);
    out.one("audit.keep_days", std::to_string(policy.audit.keep.value.count()), policy.audit.keep.source);
    out.list("revoked", policy.revoked);
    out.list("other_commands", policy.other_commands);
    return std::move(out.settings);
}

}  // namespace postern::policy
