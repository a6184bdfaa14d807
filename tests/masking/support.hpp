#pragma once

#include <doctest/doctest.h>

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "policy/secret_spec.hpp"
#include "proxy/masking/exchange_mask.hpp"
#include "proxy/masking/matching/replacer.hpp"
#include "proxy/masking/vault/keyring.hpp"

namespace postern::testing {

inline const std::string token = "sk-ant-api03-Vq7Lm2Xc9Rt4Bn8Kd1Fw6Hs3Jp0YzAe5";
inline const std::string password = "p@ss/w\"or\\d+ &=<9Zq>~?x%";

inline policy::SecretSpec spec_for(const std::string& name, const std::string& host = "api.test") {
    return {.name = name, .hosts = {policy::HostPattern::parse(host, policy::Purpose::secret)}};
}

inline masking::Secret secret_of(const policy::SecretSpec& spec, std::string value) {
    return {std::make_shared<policy::SecretSpec>(spec), spec.name, spec.name, masking::SecretRole::token,
            masking::SecretText(std::move(value))};
}

// Secrets KEY0, KEY1 and so on, all bound to api.test.
inline std::shared_ptr<masking::Keyring> keyring_of(const std::vector<std::string>& values) {
    std::vector<masking::Secret> secrets;
    secrets.reserve(values.size());
    for (const auto& value : values)
        secrets.push_back(secret_of(spec_for("KEY" + std::to_string(secrets.size())), value));
    return std::make_shared<masking::Keyring>(secrets);
}

inline masking::Vault vault_of(const std::vector<std::string>& values) {
    return masking::Vault(keyring_of(values));
}

inline std::string placeholder_in(const masking::Vault& vault, std::size_t index = 0) {
    return vault.variables().at(index).placeholder;
}

inline masking::ExchangeMask exchange_with(masking::Vault& vault, const std::string& authority = "api.test:443",
                                           masking::Transport transport = masking::Transport::verified_tls) {
    return {vault, *policy::Destination::parse(authority), transport};
}

using FieldList = std::vector<std::pair<std::string, std::string>>;

inline http::RequestHead request_with(const FieldList& fields, const std::string& target = "/") {
    http::RequestHead head;
    head.method = "GET";
    head.authority = "api.test";
    head.target = target;
    for (const auto& [name, value] : fields) head.fields.add(name, value);
    return head;
}

inline http::ResponseHead reply_with(const FieldList& fields, std::optional<std::uint64_t> length = {},
                                     int status = 200) {
    http::ResponseHead head;
    head.status = status;
    head.has_body = true;
    head.content_length = length;
    for (const auto& [name, value] : fields) head.fields.add(name, value);
    return head;
}

inline std::string field_of(const http::Head& head, std::string_view name) {
    return std::string(head.fields.find(name).value_or("(none)"));
}

inline std::string fed(http::BodyFilter& filter, std::string_view input) {
    std::string output;
    masking::filter_into(output, filter, input);
    return output;
}

// The whole output for a body that arrives in pieces of `size`, after a first one of `first`.
inline std::string filtered(http::BodyFilter& filter, std::string_view body, std::size_t first = 0,
                            std::size_t size = 1 << 30) {
    std::string output = fed(filter, body.substr(0, first));
    for (std::size_t at = first; at < body.size(); at += size)
        masking::filter_into(output, filter, body.substr(at, size));
    masking::finish_into(output, filter);
    return output;
}

inline bool holds(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

inline std::string replaced_all(std::string text, const std::string& from, const std::string& to) {
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    return text;
}

inline std::string random_text(std::mt19937& random, std::size_t size, std::string_view alphabet) {
    std::string text(size, ' ');
    for (char& c : text) c = alphabet[random() % alphabet.size()];
    return text;
}

}  // namespace postern::testing
