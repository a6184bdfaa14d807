#include "policy/import/draft.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/paths/user_folders.hpp"
#include "base/text.hpp"
#include "policy/layers/yaml_tree.hpp"
#include "policy/pasted_url.hpp"

namespace postern::policy {
namespace {

constexpr auto path_keys =
    std::to_array<std::pair<ImportDraft::Access, std::string_view>>({{ImportDraft::Access::write, "write"},
                                                                     {ImportDraft::Access::hide, "hide"},
                                                                     {ImportDraft::Access::show, "show"},
                                                                     {ImportDraft::Access::protect, "protect"}});

bool is_relative(const std::string& path) {
    return !path.starts_with('/') && !path.starts_with('~');
}

std::string yaml_list(std::string_view indent, std::string_view key, const std::vector<std::string>& values) {
    if (values.empty()) return "";
    auto text = fmt::format("{}{}:\n", indent, key);
    std::set<std::string_view> written;
    for (const auto& value : values) {
        if (written.insert(value).second) text += fmt::format("{}  - {}\n", indent, yaml_value(value));
    }
    return text;
}

}  // namespace

ImportDraft::ImportDraft() : here_{UserFolders::from_environment().home, std::filesystem::current_path()} {}

void ImportDraft::add_host(Purpose purpose, const std::string& setting, const std::string& text) {
    try {
        add_rule(purpose, setting, HostPattern::parse(text, purpose).text(purpose));
    } catch (const Error& error) {
        lose(purpose == Purpose::deny, fmt::format("{} '{}'", setting, shown_without_login(text)), error.what());
    }
}

void ImportDraft::add_rule(Purpose purpose, const std::string& setting, const std::string& text) {
    try {
        auto rule = Rule::parse(text, purpose, {Source::Kind::file, setting});
        if (rule.hosts.ports.kind == Ports::Kind::web && !std::exchange(told_of_ports_, true)) {
            remark(setting, "a host without a port is open on ports 443 and 80 only; add HOST:PORT for another");
        }
        rules_[purpose].push_back(std::move(rule));
    } catch (const Error& error) {
        lose(purpose == Purpose::deny, setting, error.what());
    }
}

void ImportDraft::add_path(Access access, const std::string& setting, std::string path) {
    const auto entry = fmt::format("{} '{}'", setting, path);
    if (path.ends_with("/**/*")) path.resize(path.size() - 2);
    if (path.ends_with("/**")) path.erase(std::max<std::size_t>(path.size() - 3, 1));
    const bool restricts = access == Access::hide || access == Access::protect;
    // Each start would search the whole machine, or the whole home folder.
    const bool is_everywhere = restricts && (path.starts_with("/**/") || path.starts_with("~/**/"));
    if (is_everywhere) path.erase(0, path.find('*'));
    try {
        if (trimmed(path).empty()) throw Error("it is empty");
        if (path.find_first_of("[{") != std::string::npos) throw Error("postern takes no [...] or {...} in paths");
        if (restricts) {
            PathBase::nowhere().expand(path);
        } else {
            here_.resolve(path);
        }
        paths_[access].push_back(path);
        if (is_everywhere)
            skip_restriction(entry + " outside the workspace",
                             "postern looks for it in the workspace and its subfolders");
    } catch (const Error& error) {
        lose(restricts, entry, error.what());
    }
}

bool ImportDraft::add_secret(const std::string& setting, const std::string& name, const std::vector<std::string>& hosts,
                             const std::string& keys) {
    try {
        if (keys.empty()) parse_variable_name(name);
        if (hosts.empty()) throw Error("it has no injectHosts, and postern never binds a secret to every allowed host");
        std::vector<std::string> bound;
        bound.reserve(hosts.size());
        for (const auto& host : hosts) bound.push_back(parse_secret_host(host).text);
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

void ImportDraft::lose(bool restricts, const std::string& setting, std::string_view why) {
    restricts ? skip_restriction(setting, why) : skip(setting, why);
}

void ImportDraft::remark(const std::string& setting, std::string_view text) {
    notes_.push_back(printable(fmt::format("changed: {}: {}", setting, text)));
}

// There, a host with rules for its requests is held to them, although it is allowed whole.
void ImportDraft::note_overruled_rules() {
    for (const auto& rule : rules_[Purpose::allow]) {
        const auto opens_more = [&](const Rule& other) { return !other.is_per_request() && other.covers(rule); };
        if (rule.is_per_request() && std::ranges::any_of(rules_[Purpose::allow], opens_more)) {
            skip_restriction(fmt::format("{} '{}'", rule.source, rule.text), "another rule allows the whole host");
        }
    }
}

bool ImportDraft::lies_in(const std::string& path, const std::string& pattern) const {
    const auto place = here_.resolve(path);
    if (!has_wildcard(pattern)) return is_within(place, here_.resolve(pattern));
    if (const auto deep = pattern.find("**/"); deep != std::string::npos) {
        const auto matches = [&](const char* below) {
            return ::fnmatch(
                       (here_.resolve(pattern.substr(0, deep)).native() + below + pattern.substr(deep + 3)).c_str(),
                       place.c_str(), FNM_LEADING_DIR) == 0;
        };
        return matches("/") || matches("/*/");
    }
    const auto name = pattern.rfind('/', pattern.find_first_of("*?")) + 1;
    const auto whole = here_.resolve(pattern.substr(0, name)) / pattern.substr(name);
    return ::fnmatch(whole.c_str(), place.c_str(), FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

// There, denying a write beats allowing it, and allowing a read beats denying it. Here both are the other way round.
void ImportDraft::drop_overruled_paths() {
    const auto drop = [&](Access access, Access by, std::string_view why) {
        std::erase_if(paths_[access], [&](const std::string& path) {
            const auto holds_it = [&](const std::string& other) {
                // What is shown does come through a hidden home folder.
                return lies_in(path, other) && (access != Access::show || (other != "~" && other != "~/"));
            };
            if (std::ranges::none_of(paths_[by], holds_it)) return false;
            skip("'" + path + "'", why);
            return true;
        });
    };
    drop(Access::write, Access::protect, "writing there is denied too");
    drop(Access::show, Access::hide, "postern cannot show part of a path that you hide; hide less");
}

// A path in a writable workspace could only lift a protection, as of .claude.
void ImportDraft::drop_needless_writable_paths() {
    const auto is_workspace = [&](const std::string& path) {
        return is_relative(path) && here_.resolve(path) == here_.folder;
    };
    if (std::ranges::any_of(paths_[Access::write], is_workspace)) read_only_ = false;
    if (read_only_) return;
    std::erase_if(paths_[Access::write],
                  [&](const std::string& path) { return is_relative(path) && lies_in(path, "."); });
}

void ImportDraft::drop_unusable_paths(const PolicyCheck& check) {
    for (const auto& [access, key] : path_keys) {
        std::erase_if(paths_[access], [&, restricts = access == Access::hide || access == Access::protect,
                                       list = key](const std::string& path) {
            try {
                check("files:\n" + yaml_list("  ", list, {path}));
                return false;
            } catch (const Error& error) {
                lose(restricts, "'" + path + "'", fmt::format("no run would start with it: {}", error.what()));
                return true;
            }
        });
    }
}

std::string ImportDraft::finish(const PolicyCheck& check) {
    note_overruled_rules();
    drop_overruled_paths();
    drop_needless_writable_paths();
    drop_unusable_paths(check);

    std::string text = "version: 1\n";
    for (const auto& [purpose, rules] : rules_) {
        std::vector<std::string> texts;
        for (const auto& rule : rules) texts.push_back(rule.text);
        text += yaml_list("", purpose == Purpose::allow ? "allow" : "deny", texts);
    }
    if (!secrets_.empty()) text += "secrets:\n";
    for (const auto& [name, entry] : secrets_) text += entry;
    std::string files = read_only_ ? "  mode: read-only\n" : "";
    for (const auto& [access, key] : path_keys) files += yaml_list("  ", key, paths_[access]);
    if (!files.empty()) text += "files:\n" + files;
    check(text);
    return text;
}

}  // namespace postern::policy
