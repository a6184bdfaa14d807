#include "launcher/refusal.hpp"

#include <doctest/doctest.h>

#include <cerrno>

using namespace postern;

namespace {

bool advises(const launcher::MachineFacts& facts, launcher::FenceStep step, int code, std::string_view words) {
    return launcher::explain_refusal({step, code, "it failed"}, facts).find(words) != std::string::npos;
}

}  // namespace

TEST_CASE("AppArmor's restriction gets a profile for this very binary") {
    const launcher::MachineFacts ubuntu{
        .program = "/opt/my tools/postern", .kernel = "6.8.0-31-generic", .apparmor_restricts = true};
    CHECK(advises(ubuntu, launcher::FenceStep::namespaces, EPERM,
                  R"("/opt/my tools/postern" flags=(unconfined) { userns, })"));
    CHECK(advises(ubuntu, launcher::FenceStep::mounts, EACCES, "apparmor_parser"));
    CHECK_FALSE(advises(ubuntu, launcher::FenceStep::mounts, ENOMEM, "AppArmor"));
}

TEST_CASE("in a container on such a machine, the container comes first") {
    const launcher::MachineFacts docker{
        .kernel = "6.8.0", .apparmor_restricts = true, .under_seccomp = true, .proc_masked = true};
    CHECK(advises(docker, launcher::FenceStep::namespaces, EPERM, "a seccomp filter forbids it"));
    CHECK(advises(docker, launcher::FenceStep::proc, EPERM, "/proc are masked"));
}

TEST_CASE("a container's AppArmor profile is named") {
    CHECK(advises({.apparmor_restricts = true, .apparmor_profile = "docker-default"}, launcher::FenceStep::mounts,
                  EACCES, "profile docker-default forbids it"));
}

TEST_CASE("an old kernel is named") {
    CHECK(advises({.kernel = "5.4.0-42"}, launcher::FenceStep::mounts, ENOSYS, "Linux 5.4.0-42 is too old"));
    CHECK_FALSE(advises({.kernel = "5.12.0"}, launcher::FenceStep::mounts, ENOSYS, "too old"));
    CHECK(advises({.kernel = "6.1.0", .clone_switched_off = true}, launcher::FenceStep::namespaces, EPERM,
                  "userns_clone=1"));
}
