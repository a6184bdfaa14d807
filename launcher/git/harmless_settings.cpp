#include "launcher/git/harmless_settings.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "launcher/git/lists.hpp"

namespace postern::launcher {
namespace {

const ListEntry* listed_setting(const GitSetting& setting) {
    const auto dot = setting.name.find('.');
    const bool has_subsection = setting.key.size() != setting.name.size();
    const auto start = setting.name.substr(0, dot) + (has_subsection ? ".<name>." : ".");
    const auto exact = start + setting.name.substr(dot + 1);
    const auto any_key = start + '*';
    const auto& list = harmless_git_settings();
    const auto found = std::ranges::find_if(
        list, [&](const auto& entry) { return equals_ignoring_case(entry.name, exact) || entry.name == any_key; });
    return found == list.end() ? nullptr : &*found;
}

bool has_control_letter(std::string_view text) {
    return std::ranges::any_of(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; });
}

// ssh puts these into a ProxyCommand's shell line.
bool is_plain_ssh_host(std::string_view authority) {
    constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789._-+@:[]";
    return !authority.empty() && !authority.starts_with('-') && authority.find("@-") == std::string_view::npos &&
           !authority.starts_with("[-") && lowered(authority).find_first_not_of(plain) == std::string::npos;
}

// To git, "host:path" is one only if no slash comes before the colon.
bool is_path_to_git(std::string_view url) {
    return url.find(':') >= url.find('/');
}

// Any other scheme, and "NAME::", names a program: git-remote-NAME.
bool is_ordinary_url(std::string_view url) {
    if (url.starts_with("https://") || url.starts_with("http://")) return true;
    if (url.starts_with("file://")) return url.starts_with("file:///") && url.find('%') == std::string_view::npos;
    for (const std::string_view scheme : {"ssh://", "git://", "git+ssh://"})
        if (url.starts_with(scheme))
            return is_plain_ssh_host(url.substr(scheme.size(), url.find('/', scheme.size()) - scheme.size()));
    if (is_path_to_git(url)) return !url.starts_with('-') && !url.starts_with('~');
    const auto host = url.substr(0, url.find(':'));
    const auto path = url.substr(host.size() + 1);
    return is_plain_ssh_host(host) && host.find('[') == std::string_view::npos && !path.starts_with(':') &&
           !path.starts_with("//") && !path.starts_with('-');
}

// With its port. Empty unless the setting has a remote's URL. Plain HTTP counts as another host, and so does a
// spelling that parsers could read in two ways. Other schemes count since url.*.insteadOf may turn them into HTTPS.
std::string remote_host_of(const GitSetting& setting) {
    const auto* listed = listed_setting(setting);
    std::string_view url = setting.value;
    if (!listed || listed->condition != "URL" || url.starts_with("file://") || is_path_to_git(url)) return {};
    const auto scheme_end = url.find("://");
    const bool has_scheme = scheme_end == url.find(':');
    if (has_scheme) url.remove_prefix(scheme_end + 3);
    auto host = url.substr(0, url.find(has_scheme ? '/' : ':'));
    if (host.find_first_of("?#\\") == std::string_view::npos) host.remove_prefix(host.find('@') + 1);
    return (setting.value.starts_with("http://") ? "http://" : "//") + lowered(host);
}

}  // namespace

void HeaderReach::note(const GitSetting& setting) {
    if (setting.name == "http.extraheader" && setting.subsection.empty() && !setting.value.empty()) is_unscoped = true;
    if (auto host = remote_host_of(setting); !host.empty()) hosts.insert(std::move(host));
}

bool HeaderReach::is_widened_by(const GitSetting& setting) const {
    const auto host = is_unscoped ? remote_host_of(setting) : "";
    return !host.empty() && !hosts.contains(host);
}

bool SettingRules::allow(const GitSetting& setting) const {
    if (setting.name == fenced_url_setting) return true;
    const auto* listed = listed_setting(setting);
    if (!listed || has_control_letter(setting.subsection)) return false;
    if (listed->condition.empty()) return true;
    if (has_control_letter(setting.value)) return false;
    if (listed->condition == "URL") return is_ordinary_url(setting.value) && !header.is_widened_by(setting);
    if (listed->condition == "TREE") return allows_tree && allows_tree(setting.value);
    if (listed->condition == "HOOKS") return allows_hooks;
    return std::ranges::count(split_list(listed->condition, '|'), setting.value) > 0;
}

bool is_listed_setting(const GitSetting& setting) {
    return listed_setting(setting) != nullptr;
}

std::optional<std::string> local_remote(const GitSetting& setting) {
    constexpr std::string_view scheme = "file://";
    const auto* listed = listed_setting(setting);
    if (!listed || listed->condition != "URL" || setting.value.empty()) return std::nullopt;
    if (setting.value.starts_with(scheme)) return setting.value.substr(scheme.size());
    return is_path_to_git(setting.value) ? std::optional(setting.value) : std::nullopt;
}

}  // namespace postern::launcher
