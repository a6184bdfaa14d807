#include "policy/layers/registry_advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "base/credentials/credentials.hpp"
#include "base/paths/regions.hpp"
#include "base/text.hpp"
#include "policy/layers/preset_entries.hpp"
#include "policy/layers/presets.hpp"
#include "policy/layers/self_hosted.hpp"
#include "policy/layers/yaml_reading.hpp"
#include "policy/pasted_url.hpp"

namespace postern::policy {
namespace {

bool has_text(const YamlNode& node, std::string_view text) {
    return node.text.find(text) != std::string::npos ||
           std::ranges::any_of(node.items, [&](const YamlNode& item) { return has_text(item, text); });
}

// A file that is too large or cannot be read must not hide the others.
std::vector<std::string> urls_in_file(const std::filesystem::path& file, const std::vector<std::string>& patterns) try {
    return RegistrySource{.files = {file}, .patterns = patterns}.search_files();
} catch (const Error&) {
    return {};
}

// A relative name is also looked for one folder down, as for `cd web && npm ci`.
std::vector<std::filesystem::path> hinted_files(const std::string& name, const PathBase& base) try {
    if (name.starts_with('$')) {
        const auto environment = current_environment();
        const auto found = environment.find(name.substr(1));
        if (found == environment.end() || found->second.empty()) return {};
        return {base.resolve(found->second)};
    }
    auto files = base.expand(name);
    if (!name.starts_with('~') && !name.starts_with('/'))
        std::ranges::move(base.expand("*/" + name), std::back_inserter(files));
    return files;
} catch (const Error&) {
    return {};
}

std::vector<std::string> urls_of_hint(const YamlNode& map, const PathBase& base) {
    std::vector<std::string> urls;
    std::vector<std::string> names;
    std::vector<std::string> patterns;
    const auto add_variable = [&](const YamlNode& item) {
        for (const auto& [name, value] : current_environment())
            if (equals_ignoring_case(name, read_text(item)))
                std::ranges::move(RegistrySource{.patterns = {"(.+)"}}.search(value), std::back_inserter(urls));
    };
    const auto add_name = [&](const YamlNode& item) { names.push_back(read_text(item)); };
    const auto add_pattern = [&](const YamlNode& item) { patterns.push_back(read_text(item)); };
    read_keys(map, {{"variables", [&](const auto& list) { read_items(list, add_variable); }},
                    {"files", [&](const auto& list) { read_items(list, add_name); }},
                    {"patterns", [&](const auto& list) { read_items(list, add_pattern); }}});
    for (const auto& name : names)
        for (const auto& file : hinted_files(name, base))
            std::ranges::move(urls_in_file(file, patterns), std::back_inserter(urls));
    return urls;
}

std::vector<std::string> urls_in_home(const YamlNode& map, const PathBase& base) {
    const auto source = read_registry_source(map, base);
    std::vector<std::string> urls;
    for (const auto& file : source.files)
        if (source.ask.empty() && is_within(file.native(), base.home.native()))
            std::ranges::move(urls_in_file(file, source.patterns), std::back_inserter(urls));
    return urls;
}

struct NamedRegistries {
    std::vector<std::string> urls;
    std::set<std::string> locked;
    bool needs_path = false;
};

NamedRegistries registries_named_for(const std::string& preset, const PathBase& base) try {
    NamedRegistries named;
    std::vector<std::string> in_home;
    bool takes_registry = false;
    const auto add_hint = [&](const YamlNode& item) {
        std::ranges::move(urls_of_hint(item, base), std::back_inserter(named.urls));
    };
    const auto add_locked = [&](const YamlNode& item) {
        std::ranges::move(urls_of_hint(item, base), std::inserter(named.locked, named.locked.end()));
    };
    const auto add_own = [&](const YamlNode& item) {
        std::ranges::move(urls_in_home(item, base), std::back_inserter(in_home));
    };
    read_entries(preset_entries(preset, {"registries", "registry_hints", "lock_files", "each_registry"}),
                 [&](const YamlNode& key, const YamlNode& value) {
                     if (key.text == "registry_hints") read_items(value, add_hint);
                     if (key.text == "lock_files") read_items(value, add_locked);
                     if (key.text == "registries") read_items(value, add_own);
                     if (key.text != "each_registry") return;
                     takes_registry = true;
                     named.needs_path = has_text(value, "{url}");
                 });
    std::ranges::move(in_home, std::back_inserter(named.urls));
    return takes_registry ? named : NamedRegistries();
} catch (const Error&) {
    return {};
}

// Some registries take a token in the path, and advice ends up in logs and in committed files.
bool is_fit_to_show(std::string_view path) {
    return std::ranges::none_of(split_list(path, '/'), [](std::string_view part) {
        return is_credential_value(NameHint::maybe, part) || !find_credentials(part).empty();
    });
}

std::optional<std::string> name_if_valid(const std::string& preset, const std::string& url) try {
    return canonical_preset_name(preset + '@' + url);
} catch (const Error&) {
    return std::nullopt;
}

}  // namespace

RegistryHints::RegistryHints(const PathBase& base) {
    for (const auto& preset : all_preset_names()) {
        const auto named = registries_named_for(preset, base);
        for (const auto& url : named.urls) add(preset, url, named.needs_path, From::settings);
        for (const auto& url : named.locked) add(preset, url, named.needs_path, From::lock_files_too);
    }
    // Where one host serves several tools, the preset with rules for paths also lets the others download.
    std::ranges::stable_partition(hints_, &Hint::needs_path);
    std::ranges::stable_partition(hints_, [](const Hint& hint) { return hint.from == From::settings; });
}

void RegistryHints::add(const std::string& preset, const std::string& url, bool needs_path, From from) {
    const auto parts = PastedUrl::split(url);
    const auto destination = Destination::parse(parts.authority, parts.usual_port());
    auto name = needs_path && is_fit_to_show(parts.rest) ? name_if_valid(preset, url) : std::nullopt;
    if (!name) name = name_if_valid(preset, fmt::format("{}://{}", parts.scheme, parts.authority));
    if (destination && name) hints_.push_back({*destination, *name, needs_path, from});
}

std::optional<std::string> RegistryHints::preset_for(const Destination& destination, From from) const {
    const auto hint = std::ranges::find_if(
        hints_, [&](const Hint& each) { return each.destination == destination && each.from <= from; });
    return hint == hints_.end() ? std::nullopt : std::optional(hint->preset);
}

UnusedTokens::UnusedTokens(const Policy& policy) {
    for (const auto& secret : policy.secrets) std::ranges::copy(secret.hosts, std::back_inserter(with_secrets_));
}

std::optional<UnusedTokens::Token> UnusedTokens::find(const std::string& preset, const Destination& destination) const
    try {
    if (std::ranges::any_of(with_secrets_, [&](const auto& hosts) { return hosts.matches(destination); }) ||
        !has_text(preset_entries(preset, {"each_registry"}), "key_in")) {
        return std::nullopt;
    }
    const auto name = canonical_preset_name(fmt::format("{}@{}", without_host(preset), destination.text()));
    const auto loaded = load_preset(name, {UserFolders::from_environment(), "/"});
    for (const auto& token : loaded.layer.tokens) {
        const auto* from = token.from ? std::get_if<FromMaskedFile>(&*token.from) : nullptr;
        if (from && !captures_of("(?m)" + from->pattern, text_of_settings(from->path)).empty())
            return Token{token.name, "your token for it in " + from->path.native() + " is withheld from the command"};
    }
    return std::nullopt;
} catch (const Error&) {
    return std::nullopt;
}

}  // namespace postern::policy
