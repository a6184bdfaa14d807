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
#include <limits>
#include <map>
#include <vector>

#include "launcher/refusal.hpp"

// Written out as BPF: compiling it with libseccomp would add to every launch, and cannot express "any family but".
namespace postern::launcher {
namespace {

// 32-bit programs make their calls under other numbers.
struct OtherNumber {
    long native;
    std::uint32_t other;
};

constexpr long socketcall = -1;  // has no native number

#if defined(__x86_64__)
constexpr std::array<std::uint32_t, 2> architectures{AUDIT_ARCH_X86_64, AUDIT_ARCH_I386};
constexpr auto other_numbers = std::to_array<OtherNumber>({{SYS_kill, 37},
                                                           {SYS_ioctl, 54},
                                                           {SYS_socket, 359},
                                                           {SYS_socketpair, 360},
                                                           {SYS_connect, 362},
                                                           {SYS_listen, 363},
                                                           {SYS_add_key, 286},
                                                           {SYS_request_key, 287},
                                                           {SYS_keyctl, 288},
                                                           {socketcall, 102}});
#elif defined(__aarch64__)
constexpr std::array<std::uint32_t, 2> architectures{AUDIT_ARCH_AARCH64, AUDIT_ARCH_ARM};
constexpr auto other_numbers = std::to_array<OtherNumber>({{SYS_kill, 37},
                                                           {SYS_ioctl, 54},
                                                           {SYS_socket, 281},
                                                           {SYS_socketpair, 288},
                                                           {SYS_connect, 283},
                                                           {SYS_listen, 284},
                                                           {SYS_add_key, 309},
                                                           {SYS_request_key, 310},
                                                           {SYS_keyctl, 311}});
#elif defined(__riscv) && __riscv_xlen == 64
constexpr std::array<std::uint32_t, 1> architectures{AUDIT_ARCH_RISCV64};
constexpr std::array<OtherNumber, 0> other_numbers{};
#else
#error "postern's seccomp filter does not know this architecture"
#endif

static_assert(std::endian::native == std::endian::little, "the low half of an argument is taken to come first");

constexpr std::uint32_t x32_call = 0x40000000;
constexpr std::uint32_t socket_type_mask = 0xf;
constexpr unsigned long wait_killable = 1UL << 5;  // SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV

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

// `body` must end in a verdict. A conditional jump has 8 bits, so a long body is skipped by an unconditional one.
Bpf when(std::uint32_t value, const Bpf& body, std::uint16_t test = BPF_JEQ) {
    const auto code = static_cast<std::uint16_t>(BPF_JMP | test | BPF_K);
    if (body.size() <= std::numeric_limits<std::uint8_t>::max())
        return sequence({{{code, 0, static_cast<std::uint8_t>(body.size()), value}}, body});
    return sequence({{{code, 1, 0, value}, {BPF_JMP | BPF_JA, 0, 0, static_cast<std::uint32_t>(body.size())}}, body});
}

// By native number. A call with no rule is allowed.
using CallRules = std::map<long, Bpf>;

Bpf judge_calls(std::uint32_t architecture, const CallRules& rules) {
    const auto absent = refuse_call(ENOSYS);
    auto program = sequence({load_word(offsetof(seccomp_data, nr)), when(x32_call, absent, BPF_JGE),
                             when(SYS_io_uring_setup, absent),  // these three have one number everywhere
                             when(SYS_io_uring_enter, absent), when(SYS_io_uring_register, absent)});
    for (const auto& [number, rule] : rules) {
        const auto* other = std::ranges::find(other_numbers, number, &OtherNumber::native);
        if (architecture == architectures.front() && number != socketcall)
            program = sequence({program, when(static_cast<std::uint32_t>(number), rule)});
        else if (architecture != architectures.front() && other != other_numbers.end())
            program = sequence({program, when(other->other, rule)});
    }
    return sequence({program, allow_call()});
}

Bpf compile_rules(const CallRules& rules) {
    auto program = load_word(offsetof(seccomp_data, arch));
    for (const auto architecture : architectures)
        program = sequence({program, when(architecture, judge_calls(architecture, rules))});
    program.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_KILL_PROCESS});
    if (program.size() > BPF_MAXINSNS) throw Error("the seccomp filter is too long");
    return program;
}

void install_rules(const CallRules& rules) {
    auto program = compile_rules(rules);
    const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
    require(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0, FenceStep::other,
            "cannot install the seccomp filter");
}

// A datagram socket, even one of a pair, can send to any path without connecting.
Bpf streams_only() {
    return sequence({load_argument(1),
                     {{BPF_ALU | BPF_AND | BPF_K, 0, 0, socket_type_mask}},
                     when(SOCK_STREAM, allow_call()),
                     when(SOCK_SEQPACKET, allow_call()),
                     refuse_call(EACCES)});
}

CallRules unix_socket_rules(UnixSockets sockets) {
    if (sockets == UnixSockets::any) return {};
    const auto single = sockets == UnixSockets::streams ? streams_only() : refuse_call(EACCES);
    return {{SYS_socket, sequence({load_argument(0), when(AF_UNIX, single), allow_call()})},
            {SYS_socketpair, streams_only()}};
}

}  // namespace

void filter_system_calls() {
    const auto absent = refuse_call(ENOSYS);  // programs take this as a kernel without the feature, and do without
    const auto no_family = refuse_call(EAFNOSUPPORT);
    require(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, FenceStep::other, "cannot set no_new_privs");
    install_rules({
        {SYS_ioctl, sequence({load_argument(1), when(TIOCSTI, refuse_call(EPERM)), when(TIOCLINUX, refuse_call(EPERM)),
                              allow_call()})},
        {SYS_socket, sequence({load_argument(0), when(AF_INET, allow_call()), when(AF_INET6, allow_call()),
                               when(AF_NETLINK, allow_call()), when(AF_UNIX, allow_call()), no_family})},
        {SYS_socketpair, sequence({load_argument(0), when(AF_UNIX, allow_call()), no_family})},
        // Its arguments lie in memory, where a filter cannot see them.
        {socketcall, sequence({load_argument(0), when(SYS_SOCKET, no_family), when(SYS_SOCKETPAIR, no_family),
                               when(SYS_CONNECT, no_family), allow_call()})},
        {SYS_add_key, absent},
        {SYS_request_key, absent},
        {SYS_keyctl, absent},
    });
}

Fd trap_system_calls(const std::vector<Trap>& traps, UnixSockets sockets) {
    const Bpf notify{{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_USER_NOTIF}};
    auto rules = unix_socket_rules(sockets);
    for (const auto& trap : traps) {
        auto& rule = rules.try_emplace(trap.number, allow_call()).first->second;
        if (trap.equals)
            rule = sequence({load_argument(trap.argument), when(*trap.equals, notify), rule});
        else if (trap.any_bits != 0)
            rule = sequence({load_argument(trap.argument), when(trap.any_bits, notify, BPF_JSET), rule});
        else
            rule = notify;
    }
    auto program = compile_rules(rules);
    const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
    const auto flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | (handled_calls_can_restart() ? 0 : wait_killable);
    return Fd(static_cast<int>(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter)));
}

// The kernel looks at the flags before it misses the filter.
bool handled_calls_can_restart() {
    const auto flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | wait_killable;
    return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, nullptr) != 0 && errno == EINVAL;
}

void limit_unix_sockets(UnixSockets sockets) {
    if (sockets != UnixSockets::any) install_rules(unix_socket_rules(sockets));
}

long native_number(const seccomp_data& call) {
    if (call.arch == architectures.front()) return call.nr;
    const auto* found = std::ranges::find(other_numbers, static_cast<std::uint32_t>(call.nr), &OtherNumber::other);
    return found == other_numbers.end() ? socketcall : found->native;
}

}  // namespace postern::launcher
