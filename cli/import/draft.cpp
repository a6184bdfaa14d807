#include "cli/import/draft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "base/user_folders.hpp"
#include "policy/layers/layer.hpp"
#include "policy/layers/yaml_tree.hpp"

namespace postern {
namespace {

// The policy keeps ~ and relative paths, so that it can be shared. Only comparing them needs a place to start from.
std::filesystem::path comparable(const std::string& path) {
    return PathBase{"/home", "/workspace"}.resolve(path);
}

void add_once(std::vector<std::string>& values, const std::string& value) {
    if (std::ranges::find(values, value) == values.end()) values.push_back(value);
}

std::string yaml_list(std::string_view indent, std::string_view key, const std::vector<std::string>& values) {
    if (values.empty()) return "";
    auto text = fmt::format("{}{}:\n", indent, key);
    for (const auto& value : values) text += fmt::format("{}  - {}\n", indent, yaml_value(value));
    return text;
}

}  // namespace

void ImportDraft::add_host(Purpose purpose, const std::string& setting, const std::string& text) {
    try {
        const auto pattern = HostPattern::parse(text, purpose);
        add_once(hosts_[purpose], pattern.text(purpose));
        if (pattern.ports.kind != Ports::Kind::web || std::exchange(told_of_ports_, true)) return;
        remark(setting, "a host without a port is open on ports 443 and 80 only; add HOST:PORT for another");
    } catch (const Error& error) {
        const auto entry = fmt::format("{} '{}'", setting, shown_without_login(text));
        purpose == Purpose::deny ? skip_restriction(entry, error.what()) : skip(entry, error.what());
    }
}

void ImportDraft::add_path(Access access, const std::string& setting, std::string path) {
    const auto entry = fmt::format("{} '{}'", setting, path);
    if (path.ends_with("/**")) path.erase(std::max<std::size_t>(path.size() - 3, 1));
    const bool restricts = access == Access::hide || access == Access::protect;
    if (const auto any_depth = path.find("**/"); restricts && any_depth != std::string::npos &&
                                                 path.find('*') == any_depth && path.rfind('*') == any_depth + 1 &&
                                                 (any_depth == 0 || path[any_depth - 1] == '/')) {
        path.erase(any_depth, 3);
        skip_restriction(entry, "in subfolders; it is kept for the top folder");
    }
    try {
        if (trimmed(path).empty()) throw Error("it is empty");
        if (path.find_first_of("*?[{") != std::string::npos) throw Error("postern takes no wildcards in paths");
        comparable(path);
        add_once(paths_[access], path);
    } catch (const Error& error) {
        restricts ? skip_restriction(entry, error.what()) : skip(entry, error.what());
    }
}

bool ImportDraft::add_secret(const std::string& setting, const std::string& name, const std::vector<std::string>& hosts,
                             const std::string& keys) {
    try {
        if (keys.empty()) parse_variable_name(name);
        if (hosts.empty()) throw Error("it has no injectHosts, and postern never binds a secret to every allowed host");
        std::vector<std::string> bound;
        bound.reserve(hosts.size());
        for (const auto& host : hosts) bound.push_back(parse_secret_host(host).text(Purpose::secret));
        secrets_[name] = fmt::format("  {}:\n{}{}", yaml_value(name), keys, yaml_list("    ", "hosts", bound));
        return true;
    } catch (const Error& error) {
        skip(setting, error.what());
        return false;
    }
}

void ImportDraft::skip(const std::string& setting, std::string_view why) {
    notes_.push_back(printable(fmt::format("not carried over: {}: {}", setting, why)));
}

void ImportDraft::skip_restriction(const std::string& setting, std::string_view why) {
    notes_.push_back(printable(fmt::format("not carried over, so the policy is WIDER: {}: {}", setting, why)));
}

void ImportDraft::remark(const std::string& setting, std::string_view text) {
    notes_.push_back(printable(fmt::format("changed: {}: {}", setting, text)));
}

// There, denying a write beats allowing it, and allowing a read beats denying it. Here both are the other way round.
void ImportDraft::drop_overruled_paths() {
    const auto drop = [&](Access access, Access by, std::string_view why) {
        std::erase_if(paths_[access], [&](const std::string& path) {
            const auto holds_it = [&](const std::string& other) {
                return is_within(comparable(path), comparable(other));
            };
            if (std::ranges::none_of(paths_[by], holds_it)) return false;
            skip("'" + path + "'", why);
            return true;
        });
    };
    drop(Access::write, Access::protect, "writing there is denied too");
    drop(Access::show, Access::hide, "postern cannot show part of a path that you hide; hide less");
}

// Such a path would stop every run, unless it lies where the command may write anyway.
void ImportDraft::drop_missing_writable_paths() {
    const PathBase here{UserFolders::from_environment().home, std::filesystem::current_path()};
    std::erase_if(paths_[Access::write], [&](const std::string& path) {
        const auto resolved = here.resolve(path);
        std::error_code ignored;
        if (std::filesystem::exists(resolved, ignored) || (!read_only_ && is_within(resolved, here.folder)))
            return false;
        skip("'" + path + "'", "it does not exist; create it, then list it under files.write");
        return true;
    });
}

std::string ImportDraft::finish() {
    drop_overruled_paths();
    const auto is_workspace = [](const std::string& path) { return comparable(path) == comparable("."); };
    if (std::erase_if(paths_[Access::write], is_workspace) > 0) read_only_ = false;
    drop_missing_writable_paths();

    auto text =
        "version: 1\n" + yaml_list("", "allow", hosts_[Purpose::allow]) + yaml_list("", "deny", hosts_[Purpose::deny]);
    if (!secrets_.empty()) text += "secrets:\n";
    for (const auto& [name, entry] : secrets_) text += entry;
    const auto files = (read_only_ ? "  mode: read-only\n" : "") + yaml_list("  ", "write", paths_[Access::write]) +
                       yaml_list("  ", "hide", paths_[Access::hide]) + yaml_list("  ", "show", paths_[Access::show]) +
                       yaml_list("  ", "protect", paths_[Access::protect]);
    return files.empty() ? text : text + "files:\n" + files;
}

}  // namespace postern
