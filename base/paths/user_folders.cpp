#include "base/paths/user_folders.hpp"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"

namespace postern {
namespace {

std::filesystem::path find_home() {
    if (const char* home = std::getenv("HOME"); home && *home == '/') return home;
    if (const passwd* account = ::getpwuid(::getuid()); account && *account->pw_dir == '/') return account->pw_dir;
    throw Error("cannot tell where your home folder is: set HOME to an absolute path");
}

// The XDG specification has relative paths ignored.
std::filesystem::path own_folder(const char* variable, const std::filesystem::path& usual) {
    const char* chosen = std::getenv(variable);
    return (chosen && *chosen == '/' ? std::filesystem::path(chosen) : usual) / "postern";
}

}  // namespace

UserFolders UserFolders::from_environment() {
    const auto home = find_home();
    return {home, own_folder("XDG_CONFIG_HOME", home / ".config"), own_folder("XDG_STATE_HOME", home / ".local/state"),
            own_folder("XDG_CACHE_HOME", home / ".cache")};
}

}  // namespace postern
