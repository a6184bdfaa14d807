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
}

bool has_capability(int capability) {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    CapabilitySets sets{};
    return ::syscall(SYS_capget, &header, sets.data()) == 0 &&
           (sets.at(CAP_TO_INDEX(capability)).effective & CAP_TO_MASK(capability)) != 0;
}

void drop_capabilities(bool as_guest) {
    const std::uint32_t kept =
        as_guest ? CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_FOWNER) | CAP_TO_MASK(CAP_CHOWN) : 0;
    // The bounding set is what root gets back at each exec. EINVAL marks the end of this kernel's list.
    int capability = 0;
    while (((std::uint64_t{kept} >> capability) & 1) != 0 || ::prctl(PR_CAPBSET_DROP, capability) == 0) ++capability;
    require(errno == EINVAL, FenceStep::other, "cannot drop capabilities (PR_CAPBSET_DROP)");

    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    CapabilitySets sets{{{kept, kept, 0}}};
    require(::syscall(SYS_capset, &header, sets.data()) == 0, FenceStep::other, "cannot drop capabilities (capset)");
}

}  // namespace postern::launcher
