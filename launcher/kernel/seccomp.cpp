#include "launcher/kernel/seccomp.hpp"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/net.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "launcher/refusal.hpp"

// Written out as BPF: compiling it with libseccomp would add to every launch, and cannot express "any family but".
namespace postern::launcher {
namespace {

struct CallNumbers {
    std::uint32_t architecture, ioctl, socket, socketpair, connect, listen, add_key, request_key, keyctl, seccomp;
    std::optional<std::uint32_t> socketcall;
};

constexpr CallNumbers native_calls(std::uint32_t architecture) {
    return {architecture, SYS_ioctl,   SYS_socket,      SYS_socketpair, SYS_connect,
            SYS_listen,   SYS_add_key, SYS_request_key, SYS_keyctl,     SYS_seccomp};
}

// 32-bit programs make their calls under other numbers.
#if defined(__x86_64__)
constexpr std::array call_tables{native_calls(AUDIT_ARCH_X86_64),
                                 CallNumbers{AUDIT_ARCH_I386, 54, 359, 360, 362, 363, 286, 287, 288, 354, 102}};
#elif defined(__aarch64__)
constexpr std::array call_tables{native_calls(AUDIT_ARCH_AARCH64),
                                 CallNumbers{AUDIT_ARCH_ARM, 54, 281, 288, 283, 284, 309, 310, 311, 383}};
#elif defined(__riscv) && __riscv_xlen == 64
constexpr std::array call_tables{native_calls(AUDIT_ARCH_RISCV64)};
#else
#error "postern's seccomp filter does not know this architecture"
#endif

static_assert(std::endian::native == std::endian::little, "the low half of an argument is taken to come first");

constexpr std::uint32_t x32_call = 0x40000000;
constexpr std::uint32_t socket_type_mask = 0xf;
// Since Linux 5.19. Without it a signal could restart a connect() that the broker has already made.
constexpr unsigned long wait_killable = 1UL << 5;

using Bpf = std::vector<sock_filter>;

Bpf sequence(std::initializer_list<Bpf> parts) {
    Bpf whole;
    for (const auto& part : parts) whole.insert(whole.end(), part.begin(), part.end());
    return whole;
}

Bpf load_word(std::size_t offset) {
    return {{BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)}};
}

// Only the low half, which is all that the kernel looks at for these calls.
Bpf load_argument(std::size_t index) {
    return load_word(offsetof(seccomp_data, args) + index * sizeof(std::uint64_t));
}

Bpf allow_call() {
    return {{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}};
}

Bpf refuse_call(std::uint32_t code) {
    return {{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | code}};
}

// `body` must end in a verdict.
Bpf when(std::uint32_t value, const Bpf& body, std::uint16_t test = BPF_JEQ) {
    const sock_filter jump{static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), 0,
                           static_cast<std::uint8_t>(body.size()), value};
    return sequence({{jump}, body});
}

// A datagram socket, even one of a pair, can send to any path without connecting.
Bpf streams_only() {
    return sequence({load_argument(1),
                     {{BPF_ALU | BPF_AND | BPF_K, 0, 0, socket_type_mask}},
                     when(SOCK_STREAM, allow_call()),
                     when(SOCK_SEQPACKET, allow_call()),
                     refuse_call(EACCES)});
}

Bpf judge_unix_socket(UnixSockets sockets) {
    if (sockets == UnixSockets::any) return allow_call();
    return sockets == UnixSockets::brokered ? streams_only() : refuse_call(EACCES);
}

Bpf judge_socket(UnixSockets sockets) {
    return sequence({load_argument(0), when(AF_INET, allow_call()), when(AF_INET6, allow_call()),
                     when(AF_NETLINK, allow_call()), when(AF_UNIX, judge_unix_socket(sockets)),
                     refuse_call(EAFNOSUPPORT)});
}

Bpf judge_socketpair(UnixSockets sockets) {
    return sequence({load_argument(0), when(AF_UNIX, sockets == UnixSockets::any ? allow_call() : streams_only()),
                     refuse_call(EAFNOSUPPORT)});
}

// The newest listener answers. The kernel refuses a second one only while the broker lives, and the command can kill
// it.
Bpf hand_to_broker(const CallNumbers& calls) {
    const Bpf notify{{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_USER_NOTIF}};
    const auto no_listener = sequence(
        {load_argument(1), when(SECCOMP_FILTER_FLAG_NEW_LISTENER, refuse_call(EBUSY), BPF_JSET), allow_call()});
    return sequence({when(calls.connect, notify), when(calls.listen, notify), when(calls.seccomp, no_listener)});
}

// Its arguments lie in memory, where a filter cannot see them.
Bpf judge_socketcall() {
    return sequence({load_argument(0), when(SYS_SOCKET, refuse_call(EAFNOSUPPORT)),
                     when(SYS_SOCKETPAIR, refuse_call(EAFNOSUPPORT)), when(SYS_CONNECT, refuse_call(EAFNOSUPPORT)),
                     allow_call()});
}

Bpf judge_calls(const CallNumbers& calls, UnixSockets sockets) {
    const auto absent = refuse_call(ENOSYS);  // programs take this as a kernel without the feature, and do without
    return sequence({
        load_word(offsetof(seccomp_data, nr)),
        when(x32_call, absent, BPF_JGE),
        when(calls.ioctl, sequence({load_argument(1), when(TIOCSTI, refuse_call(EPERM)),
                                    when(TIOCLINUX, refuse_call(EPERM)), allow_call()})),
        when(calls.socket, judge_socket(sockets)),
        when(calls.socketpair, judge_socketpair(sockets)),
        sockets == UnixSockets::brokered ? hand_to_broker(calls) : Bpf{},
        calls.socketcall ? when(*calls.socketcall, judge_socketcall()) : Bpf{},
        when(calls.add_key, absent),
        when(calls.request_key, absent),
        when(calls.keyctl, absent),
        when(SYS_io_uring_setup, absent),  // these three have one number everywhere
        when(SYS_io_uring_enter, absent),
        when(SYS_io_uring_register, absent),
        allow_call(),
    });
}

}  // namespace

Fd filter_system_calls(UnixSockets sockets) {
    auto program = load_word(offsetof(seccomp_data, arch));
    for (const auto& calls : call_tables)
        program = sequence({program, when(calls.architecture, judge_calls(calls, sockets))});
    program.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_KILL_PROCESS});

    const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
    require(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, FenceStep::other, "cannot set no_new_privs");
    if (sockets != UnixSockets::brokered) {
        require(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0, FenceStep::other,
                "cannot install the seccomp filter");
        return {};
    }
    Fd calls(static_cast<int>(
        ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER | wait_killable, &filter)));
    if (!calls)
        throw Error(
            "--allow-socket needs Landlock 9, or Linux 5.19 with no other seccomp supervisor: "
            "have the service listen on a loopback port, and use --forward-port");
    return calls;
}

bool is_listen_call(const seccomp_data& call) {
    return std::ranges::any_of(call_tables, [&](const CallNumbers& calls) {
        return calls.architecture == call.arch && calls.listen == static_cast<std::uint32_t>(call.nr);
    });
}

}  // namespace postern::launcher
