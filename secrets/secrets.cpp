#include "secrets/secrets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/masking/request/agent_identity.hpp"
#include "proxy/masking/vault/placeholders.hpp"
#include "proxy/masking/vault/snapshot.hpp"
#include "secrets/aws_keys.hpp"
#include "secrets/aws_profile.hpp"
#include "secrets/logins/minted.hpp"
#include "secrets/refresher.hpp"
#include "secrets/source.hpp"
#include "secrets/source_command.hpp"
#include "secrets/source_files.hpp"
#include "secrets/variables.hpp"

namespace postern::secrets {
namespace {

// Masking one credential of a file does not show the others.
std::string masked_copy(const std::filesystem::path& path, std::string_view text, const SettingsFilter& filter) {
    try {
        const Format format = format_of(path.native(), text);
        return filter.copy_of(text, format, read_settings(format, text));
    } catch (const Error& error) {
        throw Error(fmt::format("cannot mask {}: {}", path.native(), error.what()));
    }
}

SourceReading reading_among(std::span<const KnownValue> known, const policy::SecretSpec& spec) {
    SourceReading reading;
    const auto shared = std::make_shared<policy::SecretSpec>(spec);
    for (const auto& [name, label, variable, role, value] : known)
        if (name == spec.name)
            reading.secrets.push_back({shared, label, variable, role, masking::SecretText(std::string(value))});
    return reading;
}

}  // namespace

struct Secrets::State {
    struct Entry {
        SecretSource source;
        std::size_t values;
        std::optional<masking::SecretText> file;
        std::shared_ptr<FollowedFile> followed;
        bool is_of_profile;
    };

    FollowedFile& file_of(const masking::TokenCall& call) const {
        return *std::ranges::find(entries, call.spec->name, [](const Entry& entry) {
                    return entry.source.spec().name;
                })->followed;
    }

    std::vector<Entry> entries;
    std::shared_ptr<masking::Keyring> keyring;
    std::list<Refresher> refreshers;
};

Secrets::Secrets(std::span<const policy::SecretSpec> specs, const SourcePlaces& places, const masking::Keyring* earlier,
                 std::span<const KnownValue> known, const std::stop_token& stop)
    : state_(std::make_unique<State>()) {
    std::vector<masking::Secret> secrets;
    for (policy::SecretSpec spec : specs) {
        const bool is_of_profile = takes_aws_profile(spec, places);
        if (is_of_profile && !spec.refresh) spec.refresh = limits::aws_profile_refresh;
        SecretSource source(spec, places);
        const bool is_masked_file = std::holds_alternative<policy::FromMaskedFile>(spec.from);
        const auto followed = is_masked_file ? std::make_shared<FollowedFile>(source) : nullptr;
        SourceReading reading = followed ? followed->read_first() : reading_among(known, spec);
        if (reading.secrets.empty() && !followed) reading = source.read(stop);
        state_->entries.push_back(
            {std::move(source), reading.secrets.size(), std::move(reading.file), followed, is_of_profile});
        secrets.insert(secrets.end(), reading.secrets.begin(), reading.secrets.end());
    }
    state_->keyring = std::make_shared<masking::Keyring>(secrets, earlier);
    for (const State::Entry& entry : state_->entries)
        if (entry.followed) entry.followed->keep_in(state_->keyring);
}

Secrets::~Secrets() = default;

std::shared_ptr<const masking::Keyring> Secrets::keyring() const {
    return state_->keyring;
}

std::vector<KnownValue> Secrets::known_values() const {
    std::vector<KnownValue> known;
    const auto snapshot = state_->keyring->snapshot();
    for (const auto& secret : snapshot->secrets) {
        if (secret.is_minted) continue;
        const auto& from = secret.spec->from;
        if (std::holds_alternative<policy::FromFile>(from) || std::holds_alternative<policy::FromCommand>(from))
            known.push_back(
                {secret.spec->name, secret.label, secret.variable, secret.role, std::string(secret.value.reveal())});
    }
    return known;
}

std::string Secrets::redact(std::string_view text) const {
    return state_->keyring->redact(text);
}

std::vector<launcher::MemoryFile> Secrets::masked_files(const SettingsFilter& filter,
                                                        const launcher::FilePlan& plan) const {
    std::vector<launcher::MemoryFile> files;
    for (const State::Entry& entry : state_->entries) {
        if (!entry.file) continue;
        const policy::SecretSpec& spec = entry.source.spec();
        const auto text = entry.file->reveal();
        // A file with nothing to mask is left to the fence, which hides it or takes its tokens out.
        if (entry.values == 0 && spec.optional && !masking::AgentIdentity::in(text)) continue;
        const auto& from = std::get<policy::FromMaskedFile>(spec.from);
        const auto& path = from.path;
        if (!from.has_copy) continue;
        // Another secret may have the same value, but its placeholder is for other hosts.
        SettingsFilter own = filter;
        own.vault = filter.vault.only(entry.source.spec().name);
        auto copy = plan.is_shown(path) ? own.vault.mask(text) : masked_copy(path, text, own);
        files.push_back({path, masking::with_stand_in_identity(std::move(copy), text)});
        files.back().is_writable = spec.token_url.has_value();
    }
    return files;
}

masking::WholeReply Secrets::make_token_call(const masking::TokenCall& call, const SendCall& send) const {
    const SendCall mended = [&](const masking::TokenCall& request) {
        auto reply = send(request);
        if (request.issuer == masking::Issuer::oauth) mend_refusal(reply);
        return reply;
    };
    return call.renewal ? renew_login(call, state_->file_of(call), mended) : mended(call);
}

void Secrets::take_tokens(const masking::TokenCall& call, masking::WholeReply& reply) {
    if (call.issuer == masking::Issuer::agent_identity && reply.head.status / 100 == 2) {
        const auto snapshot = state_->keyring->snapshot();
        const auto key = std::ranges::find_if(snapshot->secrets, [&](const masking::Secret& secret) {
            return secret.role == masking::SecretRole::agent_key && secret.spec->name == call.spec->name;
        });
        if (key == snapshot->secrets.end()) throw Error("the agent identity is gone");
        reply.body = masking::unsealed_task(reply.body, key->value.reveal());
        return;
    }
    if (call.renewal) state_->file_of(call).catch_up();
    add_reply_tokens(call, reply, *state_->keyring);
    if (!call.renewal) return;
    const masking::TokenReply given(reply.body, call.issuer);
    for (const auto& token : given.tokens()) state_->file_of(call).note_known(token.value);
}

std::vector<std::string> Secrets::masked_file_names() const {
    std::vector<std::string> names;
    for (const State::Entry& entry : state_->entries)
        if (entry.file && entry.values > 0) names.push_back(entry.source.spec().name);
    return names;
}

bool Secrets::is_from_dotenv(std::string_view name) const {
    return std::ranges::any_of(state_->entries, [&](const State::Entry& entry) {
        const auto* variable = std::get_if<policy::FromVariable>(&entry.source.spec().from);
        return entry.source.spec().name == name && variable && !value_in_environment(variable->name) &&
               !entry.is_of_profile;
    });
}

void Secrets::start_refreshing() {
    for (const State::Entry& entry : state_->entries) {
        if (!entry.source.spec().refresh || entry.followed) continue;
        state_->refreshers.emplace_back(entry.source, entry.values, state_->keyring);
    }
}

void protect_secret_sources(std::span<const policy::SecretSpec> specs, launcher::FileRequest& request) {
    hide_source_files(specs, request);
    for (const policy::SecretSpec& spec : specs) {
        const auto* command = std::get_if<policy::FromCommand>(&spec.from);
        if (!command) continue;
        try {
            protect_source_command(*command, request);
        } catch (const Error& error) {
            throw Error(fmt::format("secret {}: {}", spec.name, error.what()));
        }
    }
}

void protect_withheld_source(const policy::SecretOrigin& origin, launcher::FileRequest& request) {
    if (const auto* file = std::get_if<policy::FromFile>(&origin)) request.hide.push_back(file->path);
    if (const auto* masked = std::get_if<policy::FromMaskedFile>(&origin); masked && masked->has_copy)
        request.hide.push_back(masked->path);
    if (const auto* command = std::get_if<policy::FromCommand>(&origin))
        protect_unused_source_command(*command, request);
}

std::vector<std::string> withhold_source_variables(const policy::SecretOrigin& origin, Environment& environment) {
    const auto* variable = std::get_if<policy::FromVariable>(&origin);
    const auto found = variable ? environment.find(variable->name) : environment.end();
    if (found == environment.end()) return {};
    const std::string_view secret = trimmed(found->second);
    std::vector<std::string> names;
    for (const auto& [name, value] : environment) {
        const bool holds_it = secret.size() >= limits::shortest_secret && value.find(secret) != std::string::npos;
        if (holds_it || name == found->first) names.push_back(name);
    }
    for (const auto& name : names) environment.erase(name);
    return names;
}

std::vector<std::string> masked_words(std::span<const std::string> words, const masking::Vault& vault) {
    std::vector<std::string> masked;
    for (const std::string& word : words) masked.push_back(vault.mask(word));
    return masked;
}

std::vector<std::string> mask_environment(Environment& environment, const masking::Vault& vault) {
    const SettingsFilter filter{vault};
    std::vector<std::string> harmless;
    for (auto& [name, value] : environment) {
        if (vault.find(value).empty()) continue;
        if (!filter.has_other_credential(name, value)) harmless.push_back(name);
        std::string masked = vault.mask(value);
        masking::wipe(value);
        value = std::move(masked);
    }
    for (auto& [name, placeholder] : vault.variables()) {
        environment[name] = std::move(placeholder);
        harmless.push_back(name);
    }
    const auto signs = [](const masking::UsableSecret& usable) {
        return usable.spec().sign == policy::Signing::aws_sigv4;
    };
    if (std::ranges::any_of(vault.placeholders()->secrets(), signs)) replace_aws_profile(environment);
    return harmless;
}

}  // namespace postern::secrets
