#include "launcher/kernel/seccomp.hpp"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/net.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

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
    std::uint32_t architecture, ioctl, socket, socketpair, add_key, request_key, keyctl;
    std::optional<std::uint32_t> socketcall;
};

constexpr CallNumbers native_calls(std::uint32_t architecture) {
    return {architecture, SYS_ioctl, SYS_socket, SYS_socketpair, SYS_add_key, SYS_request_key, SYS_keyctl};
}

// 32-bit programs make their calls under other numbers.
#if defined(__x86_64__)
constexpr std::array call_tables{native_calls(AUDIT_ARCH_X86_64),
                                 CallNumbers{AUDIT_ARCH_I386, 54, 359, 360, 286, 287, 288, 102}};
#elif defined(__aarch64__)
constexpr std::array call_tables{native_calls(AUDIT_ARCH_AARCH64),
                                 CallNumbers{AUDIT_ARCH_ARM, 54, 281, 288, 309, 310, 311}};
#elif defined(__riscv) && __riscv_xlen == 64
constexpr std::array call_tables{native_calls(AUDIT_ARCH_RISCV64)};
#else
#error "postern's seccomp filter does not know this architecture"
#endif

static_assert(std::endian::native == std::endian::little, "the low half of an argument is taken to come first");

constexpr std::uint32_t x32_call = 0x40000000;
constexpr std::uint32_t socket_type_mask = 0xf;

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

Bpf judge_socket(bool unix_sockets) {
    return sequence({load_argument(0), when(AF_INET, allow_call()), when(AF_INET6, allow_call()),
                     when(AF_NETLINK, allow_call()), when(AF_UNIX, unix_sockets ? allow_call() : refuse_call(EACCES)),
                     refuse_call(EAFNOSUPPORT)});
}

// One of a pair of datagram sockets can still send to any path.
Bpf judge_socketpair(bool unix_sockets) {
    const auto streams_only = sequence({load_argument(1),
                                        {{BPF_ALU | BPF_AND | BPF_K, 0, 0, socket_type_mask}},
                                        when(SOCK_STREAM, allow_call()),
                                        when(SOCK_SEQPACKET, allow_call()),
                                        refuse_call(EACCES)});
    return sequence(
        {load_argument(0), when(AF_UNIX, unix_sockets ? allow_call() : streams_only), refuse_call(EAFNOSUPPORT)});
}

// Its arguments lie in memory, where a filter cannot see them.
Bpf judge_socketcall() {
    return sequence({load_argument(0), when(SYS_SOCKET, refuse_call(EAFNOSUPPORT)),
                     when(SYS_SOCKETPAIR, refuse_call(EAFNOSUPPORT)), allow_call()});
}

Bpf judge_calls(const CallNumbers& calls, bool unix_sockets) {
    const auto absent = refuse_call(ENOSYS);  // programs take this as a kernel without the feature, and do without
    return sequence({
        load_word(offsetof(seccomp_data, nr)),
        when(x32_call, absent, BPF_JGE),
        when(calls.ioctl, sequence({load_argument(1), when(TIOCSTI, refuse_call(EPERM)),
                                    when(TIOCLINUX, refuse_call(EPERM)), allow_call()})),
        when(calls.socket, judge_socket(unix_sockets)),
        when(calls.socketpair, judge_socketpair(unix_sockets)),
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

void filter_system_calls(bool unix_sockets) {
    auto program = load_word(offsetof(seccomp_data, arch));
    for (const auto& calls : call_tables)
        program = sequence({program, when(calls.architecture, judge_calls(calls, unix_sockets))});
    program.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_KILL_PROCESS});

    const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
    require(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
            FenceStep::other, "cannot install the seccomp filter");
}

}  // namespace postern::launcher
