#include "launcher/kernel/capabilities.hpp"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "launcher/refusal.hpp"

namespace postern::launcher {
namespace {
using CapabilitySets = std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3>;

std::uint32_t kept_capabilities(bool as_guest) {
    return as_guest ? CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_FOWNER) | CAP_TO_MASK(CAP_CHOWN) : 0;
}

// For this thread alone. Returns those that were effective.
std::uint64_t make_effective(std::uint64_t wanted) {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    CapabilitySets sets{};
    checked(::syscall(SYS_capget, &header, sets.data()), "cannot read capabilities");
    const auto before = std::uint64_t{sets[1].effective} << 32U | sets[0].effective;
    sets[0].effective = sets[0].permitted & static_cast<std::uint32_t>(wanted);
    sets[1].effective = sets[1].permitted & static_cast<std::uint32_t>(wanted >> 32U);
    checked(::syscall(SYS_capset, &header, sets.data()), "cannot set capabilities");
    return before;
}

}  // namespace

bool has_capability(int capability) {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    CapabilitySets sets{};
    return ::syscall(SYS_capget, &header, sets.data()) == 0 &&
           (sets.at(CAP_TO_INDEX(capability)).effective & CAP_TO_MASK(capability)) != 0;
}

void drop_capabilities(bool as_guest) {
    const std::uint32_t kept = kept_capabilities(as_guest);
    // The bounding set is what root gets back at each exec. EINVAL marks the end of this kernel's list.
    int capability = 0;
    while (((std::uint64_t{kept} >> capability) & 1) != 0 || ::prctl(PR_CAPBSET_DROP, capability) == 0) ++capability;
    require(errno == EINVAL, FenceStep::other, "cannot drop capabilities (PR_CAPBSET_DROP)");

    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    CapabilitySets sets{{{kept, kept, 0}}};
    require(::syscall(SYS_capset, &header, sets.data()) == 0, FenceStep::other, "cannot drop capabilities (capset)");
}

void lower_capabilities(bool as_guest) {
    make_effective(kept_capabilities(as_guest));
}

AllCapabilities::AllCapabilities() : before_(make_effective(~std::uint64_t{0})) {}

// NOLINTNEXTLINE(bugprone-exception-escape): if they cannot be lowered again, the fence must end
AllCapabilities::~AllCapabilities() {
    make_effective(before_);
}

}  // namespace postern::launcher
