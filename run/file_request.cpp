#include "run/file_request.hpp"

#include "policy/layers/layer_stack.hpp"
#include "policy/layers/policy_file.hpp"
#include "secrets/secrets.hpp"

namespace postern::run {
namespace {

launcher::WriteScope scope_of(policy::FileMode mode) {
    switch (mode) {
        case policy::FileMode::workspace_write:
            return launcher::WriteScope::workspace;
        case policy::FileMode::full_access:
            return launcher::WriteScope::everything;
        case policy::FileMode::read_only:
            break;
    }
    return launcher::WriteScope::temporary_folders;
}

}  // namespace

launcher::FileRequest file_request_for(const policy::Site& site, const policy::Policy& policy) {
    launcher::FileRequest request{.scope = scope_of(policy.files.mode.value),
                                  .workspace = site.workspace,
                                  .folders = site.folders,
                                  .write = policy::values_of(policy.files.write),
                                  .scratch = policy::values_of(policy.files.scratch),
                                  .state = policy::values_of(policy.files.tool_folders),
                                  .hide = policy::values_of(policy.files.hide),
                                  .show = policy::values_of(policy.files.show),
                                  .sockets = policy::values_of(policy.sockets),
                                  .protect = policy::values_of(policy.files.protect),
                                  .own_files = policy.policy_files};
    // One policy serves many machines.
    for (const auto& [path, source] : policy.files.write)
        if (source.kind != policy::Source::Kind::option) request.optional.push_back(path);
    secrets::protect_secret_sources(policy.secrets, request);
    for (const auto& origin : policy.withheld_secrets) secrets::protect_withheld_source(origin.value, request);
    return request;
}

void check_policy_file(const std::string& text) {
    auto site = policy::Site::here();
    // People import their settings in the home folder, where no run can start.
    if (is_within(site.folders.home, site.workspace)) site.workspace = "/tmp";
    policy::LayerStack stack({}, {});
    stack.add(policy::parse_policy(text, "the imported policy", {site.folders.home, site.workspace}));
    const launcher::FilePlan plan(file_request_for(site, stack.so_far()));
}

}  // namespace postern::run
