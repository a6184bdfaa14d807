#include "policy/layers/layer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/layers/path_search.hpp"
#include "policy/pasted_url.hpp"

namespace postern::policy {

bool has_wildcard(std::string_view path) {
    return path.find_first_of("*?") != std::string_view::npos;
}

std::filesystem::path PathBase::resolve(std::string_view text) const {
    // Taken literally, these would hide or protect nothing, and say nothing of it.
    if (has_wildcard(text)) {
        throw Error(
            fmt::format("the path '{}' has a wildcard, which only hide and protect take, in the last part of a path or "
                        "after one **/",
                        printable(text)));
    }
    const bool from_home = text == "~" || text.starts_with("~/");
    if (text.starts_with('$') || text.find("${") != std::string_view::npos || (text.starts_with('~') && !from_home)) {
        throw Error(fmt::format("the path '{}' is not expanded: write it out, starting with ~/ or /", printable(text)));
    }
    const auto path = (from_home ? home / ("." + std::string(text.substr(1))) : folder / text).lexically_normal();
    return path.has_filename() ? path : path.parent_path();
}

std::vector<std::filesystem::path> PathBase::expand(std::string_view text) const {
    if (text.ends_with("/**")) text.remove_suffix(2);
    const auto first = text.find_first_of("*?[{");
    if (first == std::string_view::npos) return {resolve(text)};
    const auto above = text.substr(0, text.rfind('/', first) + 1);
    const bool is_deep = text.substr(above.size()).starts_with("**/");
    std::string pattern(text.substr(above.size() + (is_deep ? 3 : 0)));
    if (pattern.ends_with('/')) pattern.pop_back();
    // Web frameworks put brackets and braces in the names of their folders.
    std::error_code ignored;
    if (!has_wildcard(text) && std::filesystem::exists(resolve(text), ignored)) return {resolve(text)};
    if (pattern.find("**") != std::string::npos)
        throw Error(fmt::format("in '{}', ** must be a whole name, and the first wildcard", printable(text)));
    if (pattern.find('{') != std::string::npos) {
        if (pattern.find("${") != std::string::npos && !has_wildcard(text)) return {resolve(text)};
        throw Error(fmt::format("in '{}', braces are not expanded: give each path by itself", printable(text)));
    }
    return find_paths(resolve(above), pattern, is_deep ? SearchDepth::any : SearchDepth::of_pattern);
}

std::string PathBase::resolve_program(std::string_view text) const {
    return text.find('/') == std::string_view::npos ? std::string(text) : resolve(text).native();
}

std::string parse_variable_name(std::string_view text) {
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    const auto is_valid = [&](char letter) {
        return is_digit(letter) || letter == '_' || (to_lower(letter) >= 'a' && to_lower(letter) <= 'z');
    };
    // The text is not quoted, since a common mistake is to give $NAME, which is the secret itself.
    if (text.empty() || is_digit(text.front()) || !std::ranges::all_of(text, is_valid)) {
        throw Error("expected the name of a variable, such as API_KEY, with no $ and no value");
    }
    return std::string(text);
}

std::uint16_t parse_port_number(std::string_view text) {
    if (const auto port = parse_port(text)) return *port;
    throw Error(fmt::format("'{}' is not a port from 1 to 65535", printable(text)));
}

Rule parse_secret_host(std::string_view text) {
    const bool is_rule =
        text.find_first_of(" /", text.find("://") == std::string_view::npos ? 0 : text.find("://") + 3) !=
        std::string_view::npos;
    if (is_rule) return Rule::parse(text, Purpose::secret, {});
    try {
        const auto hosts = HostPattern::parse(text, Purpose::secret);
        return {.hosts = hosts, .text = hosts.text(Purpose::secret)};
    } catch (const Error& error) {
        throw Error(fmt::format("bad host '{}' for a secret: {}", shown_without_login(text), error.what()));
    }
}

std::filesystem::path with_links_resolved(const std::filesystem::path& path) {
    std::error_code error;
    auto resolved = std::filesystem::weakly_canonical(path, error);
    return error ? path : resolved;
}

}  // namespace postern::policy
