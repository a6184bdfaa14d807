#pragma once

#include <doctest/doctest.h>

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "masking/exchange_mask.hpp"
#include "masking/keyring.hpp"
#include "masking/matching/replacer.hpp"
#include "policy/secret_spec.hpp"

namespace postern::testing {

inline const std::string token = "sk-ant-api03-Vq7Lm2Xc9Rt4Bn8Kd1Fw6Hs3Jp0YzAe5";
inline const std::string password = "p@ss/w\"or\\d+ &=<9Zq>~?x%";

inline SecretSpec spec_for(const std::string& name, const std::string& host = "api.test") {
    return {.name = name, .hosts = {HostPattern::parse(host, Purpose::secret)}};
}

inline Secret secret_of(const SecretSpec& spec, std::string value) {
    return {std::make_shared<SecretSpec>(spec), spec.name, spec.name, SecretRole::token, SecretText(std::move(value))};
}

// Secrets KEY0, KEY1 and so on, all bound to api.test.
inline std::shared_ptr<Keyring> keyring_of(const std::vector<std::string>& values) {
    std::vector<Secret> secrets;
    secrets.reserve(values.size());
    for (const auto& value : values)
        secrets.push_back(secret_of(spec_for("KEY" + std::to_string(secrets.size())), value));
    return std::make_shared<Keyring>(secrets);
}

inline Vault vault_of(const std::vector<std::string>& values) {
    return Vault(keyring_of(values));
}

inline std::string placeholder_in(const Vault& vault, std::size_t index = 0) {
    return vault.variables().at(index).placeholder;
}

inline ExchangeMask exchange_with(Vault& vault, const std::string& authority = "api.test:443",
                                  Transport transport = Transport::verified_tls) {
    return {vault, *Destination::parse(authority), transport};
}

using FieldList = std::vector<std::pair<std::string, std::string>>;

inline RequestHead request_with(const FieldList& fields, const std::string& target = "/") {
    RequestHead head;
    head.method = "GET";
    head.authority = "api.test";
    head.target = target;
    for (const auto& [name, value] : fields) head.fields.add(name, value);
    return head;
}

inline ResponseHead reply_with(const FieldList& fields, std::optional<std::uint64_t> length = {}, int status = 200) {
    ResponseHead head;
    head.status = status;
    head.has_body = true;
    head.content_length = length;
    for (const auto& [name, value] : fields) head.fields.add(name, value);
    return head;
}

inline std::string field_of(const Head& head, std::string_view name) {
    return std::string(head.fields.find(name).value_or("(none)"));
}

inline std::string fed(BodyFilter& filter, std::string_view input) {
    std::string output;
    filter_into(output, filter, input);
    return output;
}

// The whole output for a body that arrives in pieces of `size`, after a first one of `first`.
inline std::string filtered(BodyFilter& filter, std::string_view body, std::size_t first = 0,
                            std::size_t size = 1 << 30) {
    std::string output = fed(filter, body.substr(0, first));
    for (std::size_t at = first; at < body.size(); at += size) filter_into(output, filter, body.substr(at, size));
    finish_into(output, filter);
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
