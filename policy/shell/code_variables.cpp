#include "policy/shell/code_variables.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.hpp"

namespace postern::policy {
namespace {

// Patterns for names in lower case. The first of these lists has the exceptions to the others.
constexpr auto harmless_names = std::to_array<const char*>(
    {"git_author_*", "git_committer_*", "git_terminal_prompt", "git_trace", "git_lfs_skip_smudge", "git_optional_locks",
     "npm_config_loglevel", "npm_config_yes", "npm_config_fund", "npm_config_audit", "pip_no_cache_dir", "pip_quiet",
     "pip_disable_pip_version_check", "cargo_term_*", "nodefaultcurrentdirectoryinexepath"});

// Folders to search, or one folder.
constexpr auto folder_names =
    std::to_array<const char*>({"path", "*[!_]path", "node_path", "gem_path", "gconv_path", "*library_path",
                                "*include_path", "compiler_path", "pkg_config_path", "perl*lib", "rubylib", "*home",
                                "*env_root", "dotnet_root", "goroot", "nvm_dir", "xdg_*", "zdotdir"});

// A program to run.
constexpr auto program_names =
    std::to_array<const char*>({"*editor", "*pager", "*askpass", "*browser", "*shell", "visual", "*_command",
                                "*_wrapper", "cc", "cxx", "ld", "ar", "rustc", "make", "lessopen", "lessclose"});

// Code, options and settings.
constexpr auto code_names = std::to_array<const char*>({"ld_*",
                                                        "bash_env",
                                                        "bash_func_*",
                                                        "ps4",
                                                        "shellopts",
                                                        "bashopts",
                                                        "*_options",
                                                        "*_opts",
                                                        "*opt",
                                                        "*flags",
                                                        "wgetrc",
                                                        "*npmrc",
                                                        "condarc",
                                                        "gemrc",
                                                        "*_conf",
                                                        "*_config",
                                                        "*config_*",
                                                        "kubeconfig",
                                                        "git_*",
                                                        "pip_*",
                                                        "uv_*",
                                                        "cargo_*",
                                                        "rustup_*",
                                                        "yarn_*",
                                                        "bundle_*",
                                                        "lua_*",
                                                        "goenv",
                                                        "gotoolchain",
                                                        "pythonstartup",
                                                        "pythonuserbase",
                                                        "pythonwarnings",
                                                        "pythonbreakpoint",
                                                        "pythonpycacheprefix",
                                                        "perl5db",
                                                        "php_ini_scan_dir",
                                                        "openssl_*",
                                                        "dotnet_startup_hooks",
                                                        "node_compile_cache"});

bool fits_one_of(std::string_view name, const auto& patterns) {
    const auto lower = lowered(name);
    return std::ranges::any_of(patterns,
                               [&](const char* pattern) { return ::fnmatch(pattern, lower.c_str(), 0) == 0; });
}

// An empty one stands for the current folder.
std::vector<std::string_view> folders_in(std::string_view list) {
    std::vector<std::string_view> folders;
    for (std::size_t start = 0; !list.empty() && start <= list.size(); start += folders.back().size() + 1)
        folders.push_back(list.substr(start, list.find(':', start) - start));
    return folders;
}

}  // namespace

bool may_load_code(std::string_view name) {
    return !fits_one_of(name, harmless_names) &&
           (fits_one_of(name, folder_names) || fits_one_of(name, program_names) || fits_one_of(name, code_names));
}

bool change_loads_code(std::string_view name, std::string_view before, std::string_view after,
                       const std::function<bool(std::string_view folder)>& is_writable) {
    if (before == after || !may_load_code(name)) return false;
    if (fits_one_of(name, folder_names)) {
        const auto known = folders_in(before);
        return after.empty() || std::ranges::any_of(folders_in(after), [&](std::string_view folder) {
                   return std::ranges::count(known, folder) == 0 && is_writable(folder);
               });
    }
    if (after.empty()) return false;
    if (name == "NODE_OPTIONS" || name == "BUN_OPTIONS") {
        const auto known = split_list(before, ' ');
        return std::ranges::any_of(split_list(after, ' '), [&](std::string_view option) {
            return !option.starts_with("--max-old-space-size=") && option != "--no-install" &&
                   std::ranges::count(known, option) == 0;
        });
    }
    if (name == "SHELL") return is_writable(after);
    return !fits_one_of(name, program_names) || (after != "cat" && after != "true" && after != ":");
}

}  // namespace postern::policy
