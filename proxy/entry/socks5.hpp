#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "policy/host.hpp"

// The messages of SOCKS5 (RFC 1928) and of its login (RFC 1929). Each parser takes its message off the front of
// `input`, gives nothing while the message is incomplete, and throws Refusal if it is malformed.
namespace postern::proxy::socks5 {

inline constexpr char version = 5;

struct Greeting {
    bool offers_no_login = false;
    bool offers_password = false;
};

enum class Method : std::uint8_t { no_login = 0, password = 2, none_acceptable = 0xff };

enum class Status : std::uint8_t {
    succeeded = 0,
    general_failure = 1,
    not_allowed = 2,
    host_unreachable = 4,
    command_not_supported = 7,
    address_type_not_supported = 8,
};

struct Request {
    std::optional<policy::Destination> destination;
    Status status = Status::succeeded;  // what to answer if there is no destination
    std::string_view fault;
};

std::optional<Greeting> parse_greeting(std::string_view& input);
std::optional<std::string> parse_password(std::string_view& input);
std::optional<Request> parse_request(std::string_view& input);

std::string method_reply(Method method);
std::string login_reply(bool accepted);
std::string request_reply(Status status);

}  // namespace postern::proxy::socks5
