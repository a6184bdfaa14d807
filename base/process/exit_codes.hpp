#pragma once

namespace postern::exit_code {

constexpr int blocked = 77;     // the command exited 0 although something was blocked or held
constexpr int refused = 125;    // postern failed or refused
constexpr int not_found = 127;  // the command, or one that it ran

}  // namespace postern::exit_code
