#include <fmt/core.h>

#include "base/duration.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "policy/layers/policy_file.hpp"

namespace postern::policy {
namespace {

FromCommand read_command(const YamlNode& list, const PathBase& base) {
    if (list.kind != YamlNode::Kind::list || list.items.empty()) {
        list.fail("give the command as a list of words, such as [gh, auth, token]");
    }
    FromCommand from{{base.resolve_program(read_text(list.items.front()))}};
    for (const auto& word : std::span(list.items).subspan(1)) {
        if (word.kind != YamlNode::Kind::text) word.fail("put quotes round this word of the command");
        from.words.push_back(word.text);
    }
    return from;
}

SecretOrigin read_origin(const YamlNode& map, const PathBase& base) {
    std::vector<SecretOrigin> origins;
    read_keys(
        map,
        {{"env", [&](const auto& node) { origins.emplace_back(FromVariable{parse_variable_name(read_text(node))}); }},
         {"file", [&](const auto& node) { origins.emplace_back(FromFile{base.resolve(read_text(node))}); }},
         {"command", [&](const auto& list) { origins.emplace_back(read_command(list, base)); }}});
    if (origins.size() != 1) map.fail("from takes exactly one of env, file and command");
    return origins.front();
}

Signing read_signing(const YamlNode& node) {
    if (!equals_ignoring_case(read_text(node), "aws-sigv4")) node.fail("the only way to sign is aws-sigv4");
    return Signing::aws_sigv4;
}

std::chrono::seconds read_interval(const YamlNode& node) {
    const auto interval = parse_duration(read_text(node));
    if (!interval || interval->count() == 0) node.fail("expected a time with its unit, such as 90s, 10m or 1h");
    return *interval;
}

Rule read_token_url(const YamlNode& map, bool is_login) {
    std::optional<Rule> rule;
    const auto read_url = [&](const YamlNode& node) {
        const auto url = read_text(node);
        if (!url.starts_with("https://")) node.fail("token_url must start with https://");
        // A container registry's token service takes GET.
        rule = Rule::parse((is_login ? "POST " : "GET,POST ") + url, Purpose::allow, node.source());
        if (!rule->path || rule->text.ends_with("**") ||
            rule->hosts.text(Purpose::allow).find('*') != std::string::npos)
            node.fail("token_url must be one host's URL, such as https://auth.example.com/token, with no / at its end");
    };
    read_keys(map, {{"token_url", read_url}});
    if (!rule) map.fail("oauth needs a token_url");
    return *rule;
}

template <typename Value>
NodeReader into_each(std::vector<Value>& values, Value (*parse)(std::string_view)) {
    return [&values, parse](const YamlNode& list) {
        read_items(list, [&](const YamlNode& item) { values.push_back(parse(read_text(item))); });
        if (values.empty()) list.fail("the list is empty: name at least one, or leave the key out");
    };
}

SecretDraft read_secret(const YamlNode& key, const YamlNode& map, const PathBase& base, bool of_preset) {
    SecretDraft secret{.name = read_text(key), .source = key.source()};
    FromMaskedFile masked;
    const YamlNode* oauth = nullptr;
    const auto read_pattern = [&](const YamlNode& node) {
        read_text(node);
        masked.pattern = node.text;  // untrimmed: a space at either end means something
    };
    std::vector<KeyReader> keys{{"from", [&](const auto& node) { secret.from = read_origin(node, base); }},
                                {"hosts", into_each(secret.hosts, parse_secret_host)},
                                {"in", into_each(secret.places, SecretPlace::parse)},
                                {"exclusive", [&](const auto& node) { secret.exclusive = read_boolean(node); }},
                                {"mask_file", [&](const auto& node) { masked.path = base.resolve(read_text(node)); }},
                                {"pattern", read_pattern},
                                {"oauth", [&](const auto& node) { oauth = &node; }},
                                {"sign", [&](const auto& node) { secret.sign = read_signing(node); }},
                                {"refresh", [&](const auto& node) { secret.refresh = read_interval(node); }}};
    const auto read_key_file = [&](const YamlNode& node) {
        masked.path = base.resolve(read_text(node));
        masked.has_copy = false;
    };
    if (of_preset) {
        keys.insert(keys.end(),
                    {{"automatic", [&](const auto& node) { secret.automatic = read_boolean(node); }},
                     {"key_in", read_key_file},
                     {"variable", [&](const auto& node) { masked.variable = parse_variable_name(read_text(node)); }}});
    }
    read_keys(map, keys);
    if (oauth) secret.token_url = read_token_url(*oauth, !masked.path.empty());
    if (oauth && secret.sign) throw Error("a secret has either oauth or sign, not both");

    if (masked.path.empty() != masked.pattern.empty()) throw Error("mask_file and pattern go together");
    if (masked.path.empty()) {
        parse_variable_name(secret.name);
    } else if (secret.from) {
        throw Error("a secret has either from or mask_file, not both");
    } else {
        secret.from = std::move(masked);
    }
    if (printable(secret.name) != secret.name) throw Error("a secret's name holds a control character");
    return secret;
}

}  // namespace

void read_secrets(const YamlNode& map, const PathBase& base, bool of_preset, std::vector<SecretDraft>& secrets) {
    if (map.items.size() / 2 > limits::policy_secrets) {
        map.fail(fmt::format("there are over {} secrets", limits::policy_secrets));
    }
    read_entries(map, [&](const YamlNode& key, const YamlNode& value) {
        secrets.push_back(read_secret(key, value, base, of_preset));
    });
}

}  // namespace postern::policy
