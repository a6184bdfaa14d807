#include "run/file_request.hpp"

#include <algorithm>

#include "policy/layers/layer_stack.hpp"
#include "policy/layers/policy_file.hpp"
#include "policy/layers/project.hpp"
#include "secrets/logins/login_folders.hpp"
#include "secrets/secrets.hpp"
#include "secrets/settings/settings_files.hpp"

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
    launcher::FileRequest request{
        .scope = scope_of(policy.files.mode.value),
        .workspace = site.workspace,
        .folders = site.folders,
        .write = policy::values_of(policy.files.write),
        .scratch = policy::values_of(policy.files.scratch),
        .state = policy::values_of(policy.files.tool_folders),
        .hide = policy::values_of(policy.files.hide),
        .show = policy::values_of(policy.files.show),
        .sockets = policy::values_of(policy.sockets),
        .protect = policy::values_of(policy.files.protect),
        .own_files = policy.policy_files,
        .caches = policy::project_cache(site.folders, site.workspace) / policy::private_caches_name,
        .trusts_caller = std::ranges::all_of(policy.locks, &policy::Lock::options)};
    for (const auto& file : policy.files.tool_files)
        for (const auto* original : {&file.link_to, &file.copy_of})
            if (!original->empty()) request.readable.push_back(*original);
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
    auto request = file_request_for(site, stack.so_far());
    request.only_describe = true;
    const launcher::FilePlan plan(request);
}

std::vector<launcher::ViewLine> describe_home_view(const policy::Policy& policy, std::vector<std::string> command) {
    const auto site = policy::Site::here();
    auto request = file_request_for(site, {.files = policy.files, .locks = policy.locks});
    request.command = std::move(command);
    request.only_describe = true;
    request.optional = request.write;
    // The same is open in either mode, and this one can be planned in any folder.
    if (request.scope == launcher::WriteScope::workspace) request.scope = launcher::WriteScope::temporary_folders;
    launcher::FilePlan plan(request);
    secrets::filter_settings(site, policy, secrets::filter_for(policy, masking::Vault()),
                             secrets::logins_by_folder(policy, plan), plan);
    return plan.describe();
}

}  // namespace postern::run
