#include "proxy/exchange/lfs_tickets.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>
#include <openssl/crypto.h>

#include <utility>

#include "base/base64.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "policy/pasted_url.hpp"

namespace postern::proxy {
namespace {

constexpr std::string_view ticket_parameter = "postern-ticket=";

std::string ticket_for(const policy::RepoJudge& judge, std::string_view method, const policy::Destination& destination,
                       std::string_view target, std::string_view login) {
    const auto request = fmt::format("{} {} {}\n{}", method, destination.text(), sha256_hex(target), login);
    return base64url_encode(hmac_sha256(judge.ticket_key, request));
}

std::string_view login_of_action(const boost::json::object& action) {
    const auto* fields = action.if_contains("header");
    if (!fields || !fields->is_object()) return {};
    for (const auto& field : fields->get_object()) {
        if (equals_ignoring_case(field.key(), "authorization") && field.value().is_string()) {
            return trimmed(field.value().get_string());
        }
    }
    return {};
}

// See Git LFS's docs/api/batch.md and basic-transfers.md.
class TicketIssuer final : public http::BodyFilter {
public:
    TicketIssuer(const policy::RepoJudge& judge, policy::LfsBatch batch) : judge_(&judge), batch_(batch) {}

    std::string_view next(std::string_view& input) override {
        body_ += std::exchange(input, {});
        if (body_.size() > limits::judged_json_bytes) {
            throw Error(fmt::format("its list of LFS objects is larger than {} bytes", limits::judged_json_bytes));
        }
        return {};
    }

    std::string_view finish() override {
        if (std::exchange(finished_, true)) return {};
        boost::system::error_code error;
        auto reply = boost::json::parse(body_, error);
        auto* objects = reply.find_pointer("/objects", error);
        if (!objects || !objects->is_array()) return body_;
        for (auto& object : objects->get_array()) {
            add_ticket(object.find_pointer("/actions/download", error), "GET");
            if (batch_ != policy::LfsBatch::upload) continue;
            add_ticket(object.find_pointer("/actions/upload", error), "PUT");
            add_ticket(object.find_pointer("/actions/verify", error), "POST");
        }
        body_ = boost::json::serialize(reply);
        return body_;
    }

    std::size_t memory() const override { return body_.capacity(); }

private:
    void add_ticket(boost::json::value* action, std::string_view method) const {
        auto* href = action && action->is_object() ? action->get_object().if_contains("href") : nullptr;
        if (!href || !href->is_string()) return;
        const auto url = policy::PastedUrl::split(href->get_string());
        const auto destination = policy::Destination::parse(url.authority, url.usual_port());
        // On any other host, nothing would take the ticket out again.
        if (!destination || !judge_->find_host(*destination)) return;
        const auto ticket = ticket_for(*judge_, method, *destination, url.rest, login_of_action(action->get_object()));
        const char separator = url.rest.find('?') == std::string_view::npos ? '?' : '&';
        href->get_string().append(fmt::format("{}{}{}", separator, ticket_parameter, ticket));
    }

    const policy::RepoJudge* judge_;
    policy::LfsBatch batch_;
    std::string body_;
    bool finished_ = false;
};

}  // namespace

std::unique_ptr<http::BodyFilter> issue_lfs_tickets(const policy::RepoJudge& judge, policy::LfsBatch batch) {
    return std::make_unique<TicketIssuer>(judge, batch);
}

LfsTicket redeem_lfs_ticket(const policy::RepoJudge& judge, const policy::Destination& destination,
                            http::RequestHead& head) {
    const std::string_view target = head.target;
    const auto at = target.find_last_of("?&");
    if (at == std::string_view::npos || !target.substr(at + 1).starts_with(ticket_parameter)) return LfsTicket::none;
    const auto shown = target.substr(at + 1 + ticket_parameter.size());
    const auto is_for = [&](std::string_view login) {
        const auto ticket = ticket_for(judge, head.method, destination, target.substr(0, at), login);
        return shown.size() == ticket.size() && CRYPTO_memcmp(shown.data(), ticket.data(), ticket.size()) == 0;
    };
    const auto login = head.fields.find("Authorization").value_or("");
    const bool covers_login = !login.empty() && is_for(login);
    if (!covers_login && !is_for({})) return LfsTicket::none;
    head.target.resize(at);
    return covers_login ? LfsTicket::for_url_and_login : LfsTicket::for_url;
}

}  // namespace postern::proxy
