#include "launcher/refusal.hpp"

#include <doctest/doctest.h>

#include <cerrno>

using namespace postern::launcher;

namespace {

bool advises(const MachineFacts& facts, FenceStep step, int code, std::string_view words) {
    return explain_refusal({step, code, "it failed"}, facts).find(words) != std::string::npos;
}

}  // namespace

TEST_CASE("AppArmor's restriction gets a profile for this very binary") {
    const MachineFacts ubuntu{
        .program = "/opt/my tools/postern", .kernel = "6.8.0-31-generic", .apparmor_restricts = true};
    CHECK(advises(ubuntu, FenceStep::namespaces, EPERM, R"("/opt/my tools/postern" flags=(unconfined) { userns, })"));
    CHECK(advises(ubuntu, FenceStep::mounts, EACCES, "apparmor_parser"));
    CHECK_FALSE(advises(ubuntu, FenceStep::mounts, ENOMEM, "AppArmor"));
}

TEST_CASE("in a container on such a machine, the container comes first") {
    const MachineFacts docker{
        .kernel = "6.8.0", .apparmor_restricts = true, .under_seccomp = true, .proc_masked = true};
    CHECK(advises(docker, FenceStep::namespaces, EPERM, "a seccomp filter forbids it"));
    CHECK(advises(docker, FenceStep::proc, EPERM, "/proc are masked"));
}

TEST_CASE("a container's AppArmor profile is named") {
    CHECK(advises({.apparmor_restricts = true, .apparmor_profile = "docker-default"}, FenceStep::mounts, EACCES,
                  "profile docker-default forbids it"));
}

TEST_CASE("an old kernel is named") {
    CHECK(advises({.kernel = "5.4.0-42"}, FenceStep::mounts, ENOSYS, "Linux 5.4.0-42 is too old"));
    CHECK_FALSE(advises({.kernel = "5.12.0"}, FenceStep::mounts, ENOSYS, "too old"));
    CHECK(advises({.kernel = "6.1.0", .clone_switched_off = true}, FenceStep::namespaces, EPERM, "userns_clone=1"));
}
