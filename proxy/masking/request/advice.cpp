#include "proxy/masking/request/advice.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "proxy/masking/request/credentials.hpp"

namespace postern::masking {
namespace {

class BodyStart final : public http::BodyFilter {
public:
    explicit BodyStart(std::shared_ptr<SentRequest> request) : request_(std::move(request)) {}

    std::string_view next(std::string_view& input) override {
        request_->body_start += input.substr(0, limits::advice_body_bytes - request_->body_start.size());
        return std::exchange(input, {});
    }
    std::string_view finish() override { return {}; }

private:
    std::shared_ptr<SentRequest> request_;
};

std::optional<policy::SecretPlace> place_of_placeholder(const SentRequest& request, UsableSecrets secret) {
    using enum policy::SecretPlace::Kind;
    for (const http::Field field : request.fields) {
        if (find_placeholder(field.value, secret) || find_placeholder(basic_login(field.value).value_or(""), secret)) {
            return policy::SecretPlace{header, std::string(field.name)};
        }
    }
    for (const auto& [name, value] : query_parameters(request.target)) {
        if (find_escaped_placeholder(value, secret)) return policy::SecretPlace{query, form_decoded(name)};
    }
    if (find_escaped_placeholder(path_of_target(request.target), secret)) return policy::SecretPlace{path};
    if (find_escaped_placeholder(request.body_start, secret)) return policy::SecretPlace{body};
    return std::nullopt;
}

// As `in:` spells it.
std::string quoted_place(const policy::SecretPlace& place) {
    return fmt::format("\"{}\"", printable(place.text().substr(0, 80)));
}

std::string places_with(const policy::SecretPlace& place, const policy::SecretSpec& spec) {
    std::string list = quoted_place(place);
    for (const policy::SecretPlace& known : spec.places) list.append(", ").append(quoted_place(known));
    return list;
}

}  // namespace

std::unique_ptr<http::BodyFilter> keep_body_start(std::shared_ptr<SentRequest> request) {
    return std::make_unique<BodyStart>(std::move(request));
}

std::optional<std::string> explain_unswapped(const SentRequest& request, const UsableSecret& secret,
                                             const policy::Destination& destination, Transport transport) {
    const UsableSecret* const pointer = &secret;
    const auto place = place_of_placeholder(request, {&pointer, 1});
    if (!place) return std::nullopt;
    const std::string& name = secret.spec().name;
    const std::string start = fmt::format("the placeholder of {} was sent as it is, because ", name);
    if (!secret.spec().binds(destination)) {
        return start + fmt::format(
                           "the secret is not bound to {0}. If that host should get the real value, add it to "
                           "the secret's hosts: --secret {1}={0}",
                           destination.host.text(), name);
    }
    if (transport == Transport::cleartext) return start + "real values go only over TLS. Use https://";
    if (secret.secret->role == SecretRole::grant)
        return start + fmt::format("it goes only to its token URL, {}", secret.spec().token_url->text);
    if (!secret.spec().goes_in(destination, request.method, request.target)) {
        return start +
               "its `hosts:` name other methods or paths. If this request should get the real value, add it there";
    }
    if (!secret.secret->goes_to_hosts()) {
        return start + "it only signs requests. Sign with SigV4 in the Authorization header";
    }
    if (allows_place(secret.spec(), place->kind, place->name)) {
        return start + "nothing is swapped in a TRACE request or in a compressed body";
    }
    return start +
           fmt::format(
               "it is not swapped in {}. If the key belongs there, give the secret `in: [{}]` in a policy file{}",
               quoted_place(*place), places_with(*place, secret.spec()),
               secret.spec().places.empty() ? ", and list any header that it goes in too" : "");
}

}  // namespace postern::masking
