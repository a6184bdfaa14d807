#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "audit/caller.hpp"
#include "policy/host.hpp"
#include "policy/verdict.hpp"

namespace postern::audit {

// What is known of one tunnel or request. Empty and zero mean unknown.
struct Traffic {
    const policy::Destination* destination = nullptr;  // null only for a block of something too malformed to name one
    std::string_view method;
    std::string_view path;  // without the query, and as the client sent it: before any swap
    int status = 0;
    std::span<const std::string> secrets;  // names
    std::uint64_t bytes_up = 0;
    std::uint64_t bytes_down = 0;
    Caller* caller = nullptr;

    std::optional<ProcessInfo> process() const { return caller ? caller->process() : std::nullopt; }
};

// Hears of everything that the proxy does for one client. Used by one thread. Never throws.
class Recorder {
public:
    virtual ~Recorder() = default;

    // Before each lookup and dial, and before each request on a pooled connection, so it must be cheap. True means
    // that the destination is in the log and the log is sound. After false, nothing is sent.
    [[nodiscard]] virtual bool contacting(const Traffic& traffic, const policy::Verdict& verdict) = 0;

    // Every tunnel and request ends in exactly one of these three.
    virtual void completed(const Traffic& traffic, const policy::Verdict& verdict) = 0;
    virtual void failed(const Traffic& traffic, const policy::Verdict& verdict, std::string_view cause) = 0;
    virtual void blocked(const Traffic& traffic, const policy::Verdict& verdict) = 0;

    // Something the user should hear once, such as a client that rejected the run's authority.
    virtual void advise(const policy::Destination& destination, std::string_view advice) = 0;
};

}  // namespace postern::audit
