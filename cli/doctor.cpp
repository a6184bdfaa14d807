#include <fmt/core.h>

#include "audit/daily_logs.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process/process_setup.hpp"
#include "cli/commands.hpp"
#include "launcher/doctor/probe.hpp"
#include "launcher/doctor/probe_site.hpp"
#include "launcher/refusal.hpp"
#include "policy/judges.hpp"
#include "run/serving.hpp"

namespace postern::cli {
namespace {

// The doctor's own traffic belongs in nobody's audit log.
class SilentRecorder : public audit::Recorder {
public:
    bool contacting(const audit::Traffic& /*traffic*/, const policy::Verdict& /*verdict*/) override { return true; }
    void completed(const audit::Traffic& /*traffic*/, const policy::Verdict& /*verdict*/) override {}
    void failed(const audit::Traffic& /*traffic*/, const policy::Verdict& /*verdict*/,
                std::string_view /*cause*/) override {}
    void blocked(const audit::Traffic& /*traffic*/, const policy::Verdict& /*verdict*/) override {}
    void advise(const policy::Destination& /*destination*/, std::string_view /*advice*/) override {}
};

void print_finding(const std::string& text) {
    write_all(STDOUT_FILENO, text + '\n', "the output");
}

std::shared_ptr<proxy::Client> client_allowed_to_reach(std::uint16_t port) {
    policy::Policy policy;
    policy.allow.push_back(policy::Rule::parse(fmt::format("127.0.0.1:{}", port), policy::Purpose::allow,
                                               {policy::Source::Kind::built_in, "doctor"}));
    return std::make_shared<proxy::Client>(proxy::Client{policy::make_judge(policy), std::make_shared<masking::Vault>(),
                                                         std::make_shared<SilentRecorder>()});
}

launcher::FenceSpec probe_command(const launcher::ProbeSite& site) {
    launcher::FenceSpec spec{
        {"/proc/self/exe", "doctor-probe", std::to_string(site.allowed_port()), std::to_string(site.unlisted_port())},
        current_environment()};
    spec.environment[launcher::probe_layout::credential] = "withheld";
    withhold_credentials(spec.environment, {});
    return spec;
}

// Builds the fence and the proxy as `run` does, but reads no policy and no secret.
Ending examine_fence() {
    launcher::Fence fence;
    prepare_to_serve();
    const launcher::ProbeSite site;
    const launcher::FilePlan plan(site.file_request());
    auto inside = fence.prepare(plan, probe_command(site));
    print_finding("ok    a fence can be built: " + fence.description());

    proxy::EventLoop loop;
    proxy::Proxy proxy(loop, {});
    run::serve_fence(proxy, fence, std::move(inside), {}, client_allowed_to_reach(site.allowed_port()));
    fence.start();
    return run::await_command(loop, fence);
}

// Makes nothing.
void examine_log_folder() {
    const auto folder = audit::audit_folder(UserFolders::from_environment());
    auto nearest = folder;
    while (::access(nearest.c_str(), F_OK) != 0 && nearest.has_relative_path()) nearest = nearest.parent_path();
    if (::access((nearest / ".").c_str(), W_OK) != 0) {
        throw Error(
            fmt::format("the fence holds, but nothing runs without an audit log in {}\ncause: {} cannot be written\n"
                        "cure: set XDG_STATE_HOME to a folder that can be, or give each run --audit FILE",
                        folder.native(), nearest.native()));
    }
    print_finding("ok    the audit log can be written");
}

int examine() {
    try {
        launcher::refuse_inside_fence();
        if (examine_fence().code == 0) {
            examine_log_folder();
            print_finding("All holds.");
            return 0;
        }
        print_finding(
            "The fence was built, but does not work as it should. A security module such as SELinux, or a "
            "kernel that only imitates Linux, may be the cause.\nDo not rely on it here: use a virtual "
            "machine with a stock kernel, and please report this output.");
    } catch (const Error& error) {
        print_finding(fmt::format("FAIL  {}", error.what()));
    }
    return 1;
}

}  // namespace

void add_doctor_command(CommandLine& line) {
    auto& command = line.add("doctor", "Check that a fence can be built here, and that it holds");
    command.description =
        "Starts a real fence and tries what should work and what should fail, using only listeners of its own on "
        "loopback. Exits with 0 if all holds, and otherwise with 1, naming the cause and the cure.";
    command.example("postern doctor");
    command.action = examine;

    auto& probe = line.add("doctor-probe", "The doctor's part inside the fence");
    auto& setting = probe.state<launcher::ProbeSetting>();
    const auto port_into = [](std::uint16_t& port) -> ValueSink {
        return [&port](const auto& text) { port = static_cast<std::uint16_t>(parse_number("PORT", text, 1, 65535)); };
    };
    probe.hidden = true;
    probe.positional("ALLOWED", "The port that the policy names", port_into(setting.allowed_port)).required = true;
    probe.positional("UNLISTED", "The port that it does not", port_into(setting.unlisted_port)).required = true;
    probe.action = [&setting] { return launcher::probe_fence(setting); };
}

}  // namespace postern::cli
