#include "launcher/doctor/probe_site.hpp"

#include <arpa/inet.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/paths/private_folder.hpp"
#include "launcher/doctor/probe.hpp"
#include "launcher/kernel/network.hpp"

namespace postern::launcher {
namespace {

// Nothing accepts on it: the kernel's handshake is all that the probe needs.
Fd loopback_listener() {
    Fd listener = loopback_socket(AF_INET, SOCK_STREAM, 0);
    if (!listener) throw_errno("cannot listen on 127.0.0.1");
    return listener;
}

std::uint16_t port_of_listener(const Fd& listener) {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    checked(::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
    return ntohs(address.sin_port);
}

std::string make_probe_home() {
    std::string name = "/tmp/postern-doctor-XXXXXX";
    if (!::mkdtemp(name.data())) throw_errno("cannot make a folder in /tmp");
    return name;
}

}  // namespace

ProbeSite::ProbeSite()
    : allowed_(loopback_listener()),
      unlisted_(loopback_listener()),
      home_(make_probe_home()),
      unix_listener_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const auto workspace = file_request().workspace;
    make_private_folder(workspace);
    make_private_folder(workspace / probe_layout::hidden_folder);
    for (const auto* name : {probe_layout::hidden_file, probe_layout::protected_file})
        checked(::mknod((workspace / name).c_str(), S_IFREG | 0600, 0), "cannot make a file in /tmp");

    // Where Unix sockets cannot be made at all, as inside a fence, there is none to be reached either.
    if (!unix_listener_) return;
    const auto address = unix_address((workspace / probe_layout::outside_socket).native());
    checked(::bind(unix_listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");
    checked(::listen(unix_listener_.get(), 1), "listen");
}

ProbeSite::~ProbeSite() {
    std::error_code ignored;
    std::filesystem::remove_all(home_, ignored);
}

FileRequest ProbeSite::file_request() const {
    return {.workspace = home_ / "project", .folders = {home_, home_ / "config", home_ / "state", home_ / "cache"}};
}

std::uint16_t ProbeSite::allowed_port() const {
    return port_of_listener(allowed_);
}

std::uint16_t ProbeSite::unlisted_port() const {
    return port_of_listener(unlisted_);
}

}  // namespace postern::launcher
