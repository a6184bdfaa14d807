#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace postern::launcher {

enum class FenceStep : std::uint8_t { other, namespaces, id_maps, mounts, proc };

// The kernel would not do a step of the fence.
class KernelRefusal : public Error {
public:
    KernelRefusal(FenceStep at, int error_number, const std::string& text)
        : Error(text), step(at), code(error_number) {}

    FenceStep step;
    int code;
};

// Throws KernelRefusal, from errno, unless `done`.
void require(bool done, FenceStep step, std::string_view what);

// Throws Error inside a fence, where any other error would mislead.
void refuse_inside_fence();

bool is_inside_fence();
std::string inside_fence_refusal();

// What commonly keeps a fence from being built.
struct MachineFacts {
    std::string program;  // this binary
    std::string kernel;   // its release
    bool apparmor_restricts = false;
    bool clone_switched_off = false;  // Debian's kernel.unprivileged_userns_clone
    bool under_seccomp = false;
    bool proc_masked = false;
    bool root_lacks_setfcap = false;
    std::string apparmor_profile;  // if one is enforced on this process
    std::string exhausted_limit;   // such as max_user_namespaces, if one is 0

    static MachineFacts gather();
};

// Lines for the user: what failed, the likely cause, and the cure.
std::string explain_refusal(const KernelRefusal& refusal, const MachineFacts& facts);

}  // namespace postern::launcher
