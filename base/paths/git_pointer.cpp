#include "base/paths/git_pointer.hpp"

#include <algorithm>

#include "base/paths/regions.hpp"

namespace postern {

std::string pointer_in(const std::string& file, std::string_view prefix, Resolver& resolve) {
    // As git reads it: only line ends are trimmed, and a zero byte ends it.
    auto text = read_settings_file(file).value_or("");
    text.resize(text.find_last_not_of("\r\n") + 1);
    text.resize(std::min(text.find('\0'), text.size()));
    const auto start = prefix.empty() ? 0 : prefix.size() + 1;
    if (!text.starts_with(prefix) || text.size() <= start) return {};
    return resolve(join_path(parent_of(file), text.substr(start))).path;
}

}  // namespace postern
