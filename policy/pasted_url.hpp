#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace postern::policy {

// What people paste where a host belongs: a URL of any scheme, a git remote such as git@example.com:org/repo, or a bare
// HOST[:PORT][/PATH]. Nothing is checked or decoded, since wildcards and raw paths must come through.
struct PastedUrl {
    std::string scheme;          // in lower case; empty if there is none, and "ssh" for a git remote
    std::string_view authority;  // without a login
    std::string_view rest;       // from the path on
    bool has_login = false;

    static PastedUrl split(std::string_view text);

    bool is_web() const;  // http, https, ws or wss
    std::optional<std::uint16_t> usual_port() const;
};

// For messages: printable, and with ... in place of the user:password of a pasted URL.
std::string shown_without_login(std::string_view text);

}  // namespace postern::policy
