#include "launcher/plan/home_list.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/paths/regions.hpp"
#include "base/text.hpp"
#include "launcher/plan/listing.hpp"

namespace postern::launcher {
namespace {

// What is no folder ends the search early.
void add_matches(const std::string& folder, std::span<const std::string_view> pattern,
                 std::vector<std::string>& found) {
    const std::string first(pattern.front());
    for (const auto& [name, type] : list_folder(folder).entries) {
        if (found.size() == limits::pattern_matches) return;
        if (::fnmatch(first.c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
        if (pattern.size() > 1 && type == EntryType::folder)
            add_matches(join_path(folder, name), pattern.subspan(1), found);
        else
            found.push_back(join_path(folder, name));
    }
}

}  // namespace

HomeList::HomeList(const Homes& homes, bool with_variables) : homes_(&homes), with_variables_(with_variables) {
    std::string_view section;
    for (auto line : split_list(home_list_files().front().content, '\n')) {
        line = trimmed(line.substr(0, line.find('#')));
        if (line.starts_with('['))
            section = line.substr(1, line.size() - 2);
        else if (!line.empty())
            sections_[section].push_back(split_list(line, ' '));
    }
}

std::vector<std::string_view> HomeList::words(std::string_view section) const {
    std::vector<std::string_view> all;
    for (const auto& line : lines(section)) all.insert(all.end(), line.begin(), line.end());
    return all;
}

std::vector<std::string> HomeList::paths(std::string_view section) const {
    std::vector<std::string> all;
    for (const auto entry : words(section)) {
        if (entry.starts_with('$') && !with_variables_) continue;
        const auto wildcard = entry.find('*');
        const auto fixed = wildcard == std::string_view::npos ? entry : entry.substr(0, entry.rfind('/', wildcard));
        for (auto& start : homes_->expand(std::span(&fixed, 1))) {
            if (!start.starts_with('/')) continue;
            std::vector<std::string> found;
            if (fixed != entry) add_matches(start, split_list(entry.substr(fixed.size()), '/'), found);
            if (found.empty()) all.push_back(fixed == entry ? std::move(start) : start + "/*");
            std::ranges::move(found, std::back_inserter(all));
        }
    }
    return all;
}

}  // namespace postern::launcher
