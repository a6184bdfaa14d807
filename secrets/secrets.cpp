#include "secrets/secrets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/masking/vault/placeholders.hpp"
#include "proxy/masking/vault/snapshot.hpp"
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
    };

    std::vector<Entry> entries;
    std::shared_ptr<masking::Keyring> keyring;
    std::list<Refresher> refreshers;
};

Secrets::Secrets(std::span<const policy::SecretSpec> specs, const WritablePlaces& places,
                 const masking::Keyring* earlier, std::span<const KnownValue> known, const std::stop_token& stop)
    : state_(std::make_unique<State>()) {
    std::vector<masking::Secret> secrets;
    for (const policy::SecretSpec& spec : specs) {
        SecretSource source(spec, places);
        SourceReading reading = reading_among(known, spec);
        if (reading.secrets.empty()) reading = source.read(stop);
        state_->entries.push_back({std::move(source), reading.secrets.size(), std::move(reading.file)});
        secrets.insert(secrets.end(), reading.secrets.begin(), reading.secrets.end());
    }
    state_->keyring = std::make_shared<masking::Keyring>(secrets, earlier);
}

Secrets::~Secrets() = default;

std::shared_ptr<const masking::Keyring> Secrets::keyring() const {
    return state_->keyring;
}

std::vector<KnownValue> Secrets::known_values() const {
    std::vector<KnownValue> known;
    const auto snapshot = state_->keyring->snapshot();
    for (const auto& secret : snapshot->secrets) {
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
        // A file with nothing to mask is left to the fence, which hides it or takes its tokens out.
        if (!entry.file || (entry.values == 0 && entry.source.spec().optional)) continue;
        const auto& path = std::get<policy::FromMaskedFile>(entry.source.spec().from).path;
        // Another secret may have the same value, but its placeholder is for other hosts.
        SettingsFilter own = filter;
        own.vault = filter.vault.only(entry.source.spec().name);
        const auto text = entry.file->reveal();
        files.push_back({path, plan.is_shown(path) ? own.vault.mask(text) : masked_copy(path, text, own)});
    }
    return files;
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
        return entry.source.spec().name == name && variable && !value_in_environment(variable->name);
    });
}

void Secrets::start_refreshing() {
    for (const State::Entry& entry : state_->entries) {
        if (!entry.source.spec().refresh) continue;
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
    if (const auto* masked = std::get_if<policy::FromMaskedFile>(&origin)) request.hide.push_back(masked->path);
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
    return harmless;
}

}  // namespace postern::secrets
