#pragma once

namespace postern::exit_code {

constexpr int blocked = 77;       // the command exited 0 although something was blocked or held
constexpr int refused = 125;      // postern failed or refused
constexpr int signal_base = 128;  // plus a signal's number, as shells report it

}  // namespace postern::exit_code
