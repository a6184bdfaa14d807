#include "proxy/masking/request/sigv4.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "policy/request_path.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "proxy/masking/matching/secret_text.hpp"
#include "proxy/masking/request/credentials.hpp"

namespace postern::masking {
namespace {

// S3 signs an object's key, encoded once, with its empty and dot segments.
std::string canonical_s3_path(std::string_view path) {
    std::string result;
    while (!path.empty()) {
        const std::string_view segment = path.substr(0, path.find('/'));
        result += percent_encoded(policy::percent_decoded(segment).value_or(std::string(segment)));
        if (segment.size() < path.size()) result += '/';
        path.remove_prefix(std::min(segment.size() + 1, path.size()));
    }
    return result;
}

// Other services sign the path as it was sent, normalised and encoded once more.
std::string canonical_path(std::string_view path) {
    std::vector<std::string_view> segments;
    for (const std::string_view segment : split_list(path, '/')) {
        if (segment == ".." && !segments.empty()) segments.pop_back();
        if (segment != ".." && segment != ".") segments.push_back(segment);
    }
    std::string result;
    for (const std::string_view segment : segments) result.append("/").append(percent_encoded(segment));
    if (result.empty() || path.ends_with('/')) result += '/';
    return result;
}

std::string canonical_query(std::string_view target) {
    std::vector<std::pair<std::string, std::string>> parameters;
    for (const auto& [name, value] : query_parameters(target)) {
        parameters.emplace_back(percent_encoded(form_decoded(name)), percent_encoded(form_decoded(value)));
    }
    std::ranges::sort(parameters);
    std::string result;
    for (const auto& [name, value] : parameters)
        result += fmt::format("{}{}={}", result.empty() ? "" : "&", name, value);
    return result;
}

// Tabs count as spaces, as they do for Amazon's SDKs.
void append_with_single_spaces(std::string& text, std::string value) {
    std::ranges::replace(value, '\t', ' ');
    std::string_view separator;
    for (const std::string_view word : split_list(value, ' ')) text.append(std::exchange(separator, " ")).append(word);
}

std::map<std::string, std::string> canonical_headers(const http::RequestHead& head, std::string_view claimed_names) {
    const std::string names = lowered(claimed_names);
    const auto claimed = split_list(names, ';');
    std::map<std::string, std::string> headers{{"host", head.authority}};
    if (head.content_length && std::ranges::count(claimed, "content-length") > 0) {
        headers["content-length"] = std::to_string(*head.content_length);
    }
    for (const http::Field field : head.fields) {
        const std::string name = lowered(field.name);
        // A proxy may answer Expect itself.
        if (name == "expect" || name == "authorization" || std::ranges::count(claimed, name) == 0) continue;
        const auto [header, is_first] = headers.try_emplace(name);
        if (!is_first) header->second += ',';
        append_with_single_spaces(header->second, std::string(field.value));
    }
    return headers;
}

bool is_s3(std::string_view service) {
    return service == "s3" || service == "s3express" || service == "s3-outposts" || service == "s3-object-lambda";
}

}  // namespace

std::optional<SigV4Claim> SigV4Claim::parse(std::string_view authorization) {
    const std::size_t space = authorization.find(' ');
    if (!authorization.starts_with("AWS4-") || space == std::string_view::npos) return std::nullopt;
    SigV4Claim claim{std::string(authorization.substr(0, space))};
    for (const std::string_view part : split_list(authorization.substr(space))) {
        const std::string_view value = part.substr(part.find('=') + 1);
        if (part.starts_with("SignedHeaders=")) claim.signed_headers = value;
        if (!part.starts_with("Credential=")) continue;
        if (!claim.key_id.empty()) return std::nullopt;
        claim.key_id = value.substr(0, value.find('/'));
        claim.scope = value.substr(std::min(claim.key_id.size() + 1, value.size()));
    }
    if (claim.key_id.empty()) return std::nullopt;
    return claim;
}

std::string sigv4_authorization(const http::RequestHead& head, const SigV4Claim& claim, std::string_view payload_hash,
                                std::string_view secret_key) {
    const auto scope = split_list(claim.scope, '/');
    const std::string_view path = path_of_target(head.target);
    std::string request =
        fmt::format("{}\n{}\n{}\n", head.method,
                    scope.size() > 2 && is_s3(scope[2]) ? canonical_s3_path(path) : canonical_path(path),
                    canonical_query(head.target));
    std::string names;
    for (const auto& [name, value] : canonical_headers(head, claim.signed_headers)) {
        request += fmt::format("{}:{}\n", name, value);
        names.append(names.empty() ? "" : ";").append(name);
    }
    request += fmt::format("\n{}\n{}", names, payload_hash);

    SecretText key(fmt::format("AWS4{}", secret_key));
    for (const std::string_view part : scope) key = SecretText(hmac_sha256(key.reveal(), part));
    const std::string to_sign =
        fmt::format("{}\n{}\n{}\n{}", claim.algorithm, head.fields.find("x-amz-date").value_or(""), claim.scope,
                    sha256_hex(request));
    return fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", claim.algorithm, claim.key_id,
                       claim.scope, names, to_hex(hmac_sha256(key.reveal(), to_sign)));
}

}  // namespace postern::masking
