#include "run/signing/hints.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "base/git_config.hpp"
#include "launcher/plan/layout.hpp"
#include "launcher/protect/protector.hpp"

namespace postern::run {
namespace {

bool leads_to_ssh_signing_key(const std::string& path, const launcher::FileLayout& layout) try {
    if (const char* agent = std::getenv("SSH_AUTH_SOCK"); agent && is_within(agent, path)) return true;
    if (is_within(path, layout.home + "/.ssh") && !path.ends_with(".pub")) return true;
    for (const auto& file : layout.all_git_configs)
        for (const auto& setting : parse_git_config(read_settings_file(file).value_or(""))) {
            const auto key = setting.value.starts_with("~/") ? layout.home + setting.value.substr(1) : setting.value;
            if (setting.name != "user.signingkey" || (key == path && key.ends_with(".pub"))) continue;
            if (is_within(key, path) || key == path + ".pub") return true;
        }
    return false;
} catch (const Error&) {
    return false;
}

bool is_gnupgs(const std::string& path, const launcher::FileLayout& layout) {
    const char* folder = std::getenv("GNUPGHOME");
    return is_within(path, folder && *folder == '/' ? folder : layout.home + "/.gnupg");
}

}  // namespace

bool advise_on_signing_key(RefusedFile& file, const launcher::FilePlan& plan, bool signs_commits) {
    // ssh-keygen tries the private key although the agent has it. If it then fails, signing_hint() says so.
    if (plan.protector().ssh_signatures().begun > 0 && leads_to_ssh_signing_key(file.path, plan.layout())) return false;
    if (is_gnupgs(file.path, plan.layout())) {
        file.why = "GnuPG's keys stay outside the fence, where postern can sign for git";
        file.fix = signs_commits ? "" : "--sign-commits";
        file.opened_by_fix.clear();
    }
    return true;
}

std::string signing_hint(const launcher::FilePlan& plan, bool signs_commits) {
    const auto signatures = plan.protector().ssh_signatures();
    if (signatures.made >= signatures.begun) return {};
    if (!signs_commits)
        return "git could not sign: private keys and your SSH agent are out of its reach; fix: --sign-commits";
    return "git could not sign: your SSH agent must have the key (ssh-add), and its .pub file must be readable inside";
}

}  // namespace postern::run
