#include "policy/repo_rule.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/host.hpp"
#include "policy/pasted_url.hpp"

namespace postern::policy {
namespace {

constexpr std::string_view branch_prefix = "refs/heads/";

struct RemoteUrl {
    std::string_view host;
    std::string_view rest;
};

// scheme://[user@]host[:port]/path, or user@host:path as in scp.
std::optional<RemoteUrl> split_remote_url(std::string_view url) {
    if (url.find("://") != std::string_view::npos) {
        const auto parts = PastedUrl::split(url);
        return RemoteUrl{parts.authority.substr(0, parts.authority.find(':')), parts.rest};
    }
    const auto colon = url.find(':');
    if (colon == std::string_view::npos || url.find('/') < colon) return {};
    const auto host = url.substr(0, colon);
    return RemoteUrl{host.substr(host.rfind('@') + 1), url.substr(colon + 1)};
}

std::string_view without_outer_slashes(std::string_view text) {
    if (text.starts_with('/')) text.remove_prefix(1);
    if (text.ends_with('/')) text.remove_suffix(1);
    return text;
}

std::string parse_repo_host(std::string_view text) {
    const auto host = Destination::parse(text, 443);
    if (!host) throw Error("its host is not a valid name");
    return host->host.text();
}

std::string parse_repo_pattern(std::string_view text) {
    if (text == "*") return "*";
    const bool is_owner = text.ends_with("/*");
    auto path = repository_path(is_owner ? std::string(text.substr(0, text.size() - 1)) + 'x' : std::string(text));
    if (!path) throw Error("write OWNER/NAME, OWNER/* or *, one an entry, and :BRANCH after it to limit pushes");
    if (is_owner) path->back() = '*';
    return *path;
}

std::string parse_ref_pattern(std::string_view text) {
    auto pattern = fmt::format("{}{}", text.starts_with("refs/") ? "" : branch_prefix, text);
    auto example = pattern;
    std::ranges::replace(example, '*', 'x');
    if (!is_ref_name(example)) {
        throw Error(fmt::format("'{}' is no branch name; * is the only wildcard, as in agent/*", printable(text)));
    }
    return pattern;
}

RepoRule parse_repo_parts(std::string_view text) {
    RepoRule rule;
    const bool is_url = text.find("://") != std::string_view::npos || text.find('@') < text.find(':');
    if (const auto url = is_url ? split_remote_url(text) : std::nullopt) {
        rule.host = parse_repo_host(url->host);
        text = url->rest;
    } else if (const auto first = text.substr(0, text.find('/')); first.find('.') < first.find(':') && first != text) {
        rule.host = parse_repo_host(first);
        text.remove_prefix(first.size());
    }
    const auto colon = text.find(':');
    rule.path = parse_repo_pattern(without_outer_slashes(trimmed(text.substr(0, colon))));
    if (colon == std::string_view::npos) return rule;
    for (const auto pattern : split_list(text.substr(colon + 1))) rule.refs.push_back(parse_ref_pattern(pattern));
    if (rule.refs.empty()) throw Error("no branch follows the colon");
    return rule;
}

std::string repo_spelling(const RepoRule& rule) {
    auto text = rule.host.empty() ? rule.path : rule.host + '/' + rule.path;
    for (char separator = ':'; std::string_view ref : rule.refs) {
        const auto branch = ref.substr(ref.starts_with(branch_prefix) ? branch_prefix.size() : 0);
        text.append(1, separator).append(branch.starts_with("refs/") ? ref : branch);
        separator = ',';
    }
    return text;
}

}  // namespace

RepoRule RepoRule::parse(std::string_view text, Source source) {
    try {
        auto rule = parse_repo_parts(trimmed(text));
        rule.text = repo_spelling(rule);
        rule.source = std::move(source);
        return rule;
    } catch (const Error& error) {
        throw Error(fmt::format("bad repository '{}': {}", shown_without_login(text), error.what()));
    }
}

std::optional<RepoRule> RepoRule::of_remote(std::string_view url, Kind kind, Source source) {
    const auto parts = split_remote_url(url);
    const auto host = parts ? Host::parse(parts->host) : std::nullopt;
    const auto path = host ? repository_path(without_outer_slashes(parts->rest)) : std::nullopt;
    if (!path) return {};
    return RepoRule{kind, host->text(), *path, {}, host->text() + '/' + *path, std::move(source)};
}

bool RepoRule::matches(std::string_view repository) const {
    if (!path.ends_with('*')) return repository == path;
    return repository.starts_with(std::string_view(path).substr(0, path.size() - 1));
}

// As in a refspec, * stands for slashes too. A pattern holds none of fnmatch's other wildcards.
bool RepoRule::allows_ref(std::string_view ref) const {
    const std::string name(ref);
    const auto fits = [&](const std::string& pattern) { return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0; };
    return refs.empty() || (is_ref_name(ref) && std::ranges::any_of(refs, fits));
}

std::optional<std::string> repository_path(std::string_view text) {
    auto path = lowered(text);
    if (path.ends_with(".git")) path.resize(path.size() - 4);
    if (path.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-/") != std::string::npos) return {};
    const auto names = split_list(path, '/');
    // On GitLab, /-/ ends a project's name and begins its pages.
    const auto is_odd = [](std::string_view name) { return name.find_first_not_of(".-") == std::string_view::npos; };
    if (names.size() < 2 || std::ranges::count(path, '/') + 1 != std::ssize(names)) return {};
    return std::ranges::any_of(names, is_odd) ? std::nullopt : std::optional(path);
}

bool is_ref_name(std::string_view name) {
    const auto is_forbidden = [](char letter) {
        return static_cast<unsigned char>(letter) <= ' ' ||
               std::string_view("\x7f~^:?*[\\").find(letter) != std::string_view::npos;
    };
    const auto holds = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
    return name.starts_with("refs/") && std::ranges::none_of(name, is_forbidden) && !name.ends_with('/') &&
           !name.ends_with('.') && !name.ends_with(".lock") && !holds("..") && !holds("//") && !holds("/.") &&
           !holds("@{") && !holds(".lock/");
}

}  // namespace postern::policy
