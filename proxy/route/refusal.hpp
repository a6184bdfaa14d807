#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "policy/host.hpp"
#include "policy/verdict.hpp"
#include "proxy/http/message.hpp"

namespace postern::proxy {

// Why a connection or request goes no further: a block, which is postern's decision, or a failure, which is not.
class Refusal : public Error {
public:
    static Refusal blocked(policy::Verdict verdict, int status = 403);
    static Refusal blocked(policy::Reason reason, std::string why);
    static Refusal malformed(std::string why, int status = 400);
    static Refusal failure(const std::string& cause, int status = 502) { return {status, cause, std::nullopt}; }

    // Any other error on the way is a failure.
    static Refusal from(const std::exception& error);

    // What a gateway meant by this reply, if it is one of its own making.
    static std::optional<Refusal> from_gateway(const http::ResponseHead& head);

    // No origin may pass its reply off as postern's.
    static void remove_marks(http::ResponseHead& head);

    // For clients that would not show plain text: {"message": ...}, or this reply to a push.
    Refusal as_json() &&;
    Refusal as_git_report(std::string report) &&;

    struct Page {
        http::ResponseHead head;
        std::string body;
    };
    Page page(const policy::Destination* destination) const;

    int status() const { return status_; }
    const std::optional<policy::Verdict>& block() const { return block_; }

private:
    Refusal(int status, const std::string& cause, std::optional<policy::Verdict> block)
        : Error(cause), status_(status), block_(std::move(block)) {}

    int status_;
    std::optional<policy::Verdict> block_;
    bool is_json_ = false;
    std::string git_report_;
};

}  // namespace postern::proxy
