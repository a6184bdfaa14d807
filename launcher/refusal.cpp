#include "launcher/refusal.hpp"

#include <fmt/core.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/kernel_files.hpp"
#include "base/shell_words.hpp"
#include "launcher/kernel/capabilities.hpp"
#include "launcher/plan/mount_list.hpp"

namespace postern::launcher {
namespace {

constexpr std::pair oldest_kernel{5L, 12L};  // mount_setattr()

constexpr std::string_view container_cure =
    "cure: start the container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
    "--security-opt systempaths=unconfined (Podman: --security-opt unmask=ALL; Kubernetes: hostUsers: false and "
    "procMount: Unmasked), or keep the container's own fence and use a gateway with `postern env`";

bool is_too_old(const std::string& release) {
    char* rest = nullptr;
    const auto major = std::strtol(release.c_str(), &rest, 10);
    return *rest == '.' && std::pair(major, std::strtol(rest + 1, nullptr, 10)) < oldest_kernel;
}

std::string apparmor_advice(const std::string& program) {
    const auto profile =
        fmt::format(R"(abi <abi/4.0>, profile postern-local "{}" flags=(unconfined) {{ userns, }})", program);
    return fmt::format(
        "cause: AppArmor gives user namespaces only to programs with a profile, as on Ubuntu 24.04 and later\n"
        "cure: install postern's package, which has the profile (configs/apparmor/postern), or add one for this file:\n"
        "  echo {} | sudo tee /etc/apparmor.d/postern-local && sudo apparmor_parser -r /etc/apparmor.d/postern-local",
        shell_word(profile));
}

std::string limit_advice(const std::string& limit) {
    if (limit.empty())
        return "cause: too many namespaces are in use, or they are nested too deep\n"
               "cure: raise the limits that `sysctl user` lists";
    return fmt::format("cause: these namespaces are switched off: user.{0} is 0\ncure: sudo sysctl -w user.{0}=15000",
                       limit);
}

std::string cause_and_cure(const KernelRefusal& refusal, const MachineFacts& facts) {
    if (is_too_old(facts.kernel))
        return fmt::format("cause: Linux {} is too old\ncure: use Linux {}.{} or later (on Windows, WSL2)",
                           facts.kernel, oldest_kernel.first, oldest_kernel.second);
    if (refusal.step == FenceStep::namespaces && refusal.code == ENOSPC) return limit_advice(facts.exhausted_limit);
    if (refusal.code != EPERM && refusal.code != EACCES && refusal.code != ENOSYS && refusal.code != EROFS) return {};
    if (refusal.step == FenceStep::proc && facts.proc_masked)
        return fmt::format("cause: parts of /proc are masked, as Docker does, so the kernel refuses a new one\n{}",
                           container_cure);
    if (refusal.step == FenceStep::id_maps && facts.root_lacks_setfcap)
        return "cause: root needs CAP_SETFCAP to be root in a user namespace\n"
               "cure: start the container with --cap-add SETFCAP, or with a --user other than root";
    if (facts.under_seccomp)
        return fmt::format("cause: a seccomp filter forbids it, as Docker's default profile does\n{}", container_cure);
    if (!facts.apparmor_profile.empty())
        return fmt::format("cause: the AppArmor profile {} forbids it\n{}", facts.apparmor_profile, container_cure);
    if (facts.apparmor_restricts) return apparmor_advice(facts.program);
    if (facts.clone_switched_off)
        return "cause: user namespaces are switched off for ordinary users\n"
               "cure: sudo sysctl -w kernel.unprivileged_userns_clone=1";
    return fmt::format("cause: a chroot, a container or a security module withholds namespaces\n{}", container_cure);
}

}  // namespace

void require(bool done, FenceStep step, std::string_view what) {
    if (done) return;
    const int code = errno;
    throw KernelRefusal(step, code, fmt::format("{}: {}", what, std::generic_category().message(code)));
}

void refuse_inside_fence() {
    if (is_inside_fence()) throw Error(inside_fence_refusal());
}

bool is_inside_fence() {
    return ::access(std::string(private_folder).c_str(), F_OK) == 0;
}

std::string inside_fence_refusal() {
    return "this is already inside a postern fence\n"
           "cause: a fenced command cannot answer questions, and only an agent can have a second fence started\n"
           "cure: run the command directly, and give the options that it needs to the outer postern; for an agent, "
           "add `agent:` to that one's policy";
}

MachineFacts MachineFacts::gather() {
    MachineFacts facts;
    std::error_code ignored;
    facts.program = std::filesystem::read_symlink("/proc/self/exe", ignored);
    if (utsname system{}; ::uname(&system) == 0) facts.kernel = system.release;
    facts.root_lacks_setfcap = ::geteuid() == 0 && !has_capability(CAP_SETFCAP);
    const auto confinement = read_kernel_file("/proc/self/attr/current");
    if (const auto end = confinement.find(" (enforce)"); end != std::string::npos)
        facts.apparmor_profile = confinement.substr(0, end);
    facts.apparmor_restricts = read_kernel_file("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1\n";
    facts.clone_switched_off = read_kernel_file("/proc/sys/kernel/unprivileged_userns_clone") == "0\n";
    facts.under_seccomp = ::prctl(PR_GET_SECCOMP) > 0;
    const auto mounts = read_kernel_file("/proc/self/mountinfo");
    for (const auto* masked : {" /proc/sys ", " /proc/kcore ", " /proc/keys ", " /proc/sysrq-trigger ", " /proc/irq "})
        facts.proc_masked = facts.proc_masked || mounts.find(masked) != std::string::npos;
    for (const auto* kind : {"ipc", "pid", "mnt", "net", "user"})
        if (auto limit = fmt::format("max_{}_namespaces", kind); read_kernel_file("/proc/sys/user/" + limit) == "0\n")
            facts.exhausted_limit = std::move(limit);
    return facts;
}

std::string explain_refusal(const KernelRefusal& refusal, const MachineFacts& facts) {
    const auto advice = cause_and_cure(refusal, facts);
    return fmt::format("no fence, so the command does not run: {}{}{}", refusal.what(), advice.empty() ? "" : "\n",
                       advice);
}

}  // namespace postern::launcher
