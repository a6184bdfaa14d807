#include "launcher/plan/name_service.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/paths/path_resolver.hpp"
#include "base/text.hpp"

namespace postern::launcher {
namespace {

// The machine's other entries are left to the proxy, which looks names up outside.
std::string own_hosts() {
    utsname system{};
    ::uname(&system);
    return fmt::format("127.0.0.1 localhost\n127.0.0.1 {}\n::1 localhost ip6-localhost ip6-loopback\n",
                       system.nodename);
}

// An account from LDAP or systemd-homed is looked up through a Unix socket, and ssh will not start without it.
void add_own_account(std::vector<MemoryFile>& files) {
    const auto accounts = read_settings_file("/etc/passwd");
    if (!accounts || accounts->find(fmt::format(":x:{}:", ::geteuid())) != std::string::npos) return;
    if (const passwd* own = ::getpwuid(::geteuid()))
        files.push_back({"/etc/passwd", fmt::format("{}:x:{}:{}:{}:{}:{}\n{}", own->pw_name, own->pw_uid, own->pw_gid,
                                                    own->pw_gecos, own->pw_dir, own->pw_shell, *accounts)});
}

}  // namespace

std::string with_plain_host_lookup(std::string_view settings) {
    const std::vector<std::string_view> plain{"hosts:", "files", "dns"};
    std::string others;
    for (const auto line : split_list(settings, '\n')) {
        if (split_list(line, ' ') == plain) return std::string(settings);
        if (!line.starts_with("hosts")) others.append(line).append("\n");
    }
    return others + "hosts: files dns\n";
}

std::vector<MemoryFile> name_service_files() {
    std::vector<MemoryFile> files;
    struct stat status{};
    if (::lstat("/etc/resolv.conf", &status) == 0) files.push_back({"/etc/resolv.conf", "nameserver 127.0.0.1\n"});
    if (::stat("/etc/hosts", &status) == 0) files.push_back({"/etc/hosts", own_hosts()});
    if (const auto order = read_settings_file("/etc/nsswitch.conf"))
        if (auto plain = with_plain_host_lookup(*order); plain != *order)
            files.push_back({"/etc/nsswitch.conf", std::move(plain)});
    add_own_account(files);
    return files;
}

}  // namespace postern::launcher
