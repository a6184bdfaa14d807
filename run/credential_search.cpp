#include "run/credential_search.hpp"

#include <sys/stat.h>

#include <deque>

#include "base/credentials/credentials.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/text.hpp"

namespace postern::run {
namespace {

bool file_holds_credential(const std::filesystem::path& file) {
    const auto name = file.filename().native();
    if (name == ".env" || name == ".envrc" || (name.starts_with(".env.") && name.ends_with(".local"))) return true;
    const auto text = read_settings_file(file).value_or("");
    const auto hint = std::max(hint_of_name(file.stem().native()), NameHint::maybe);
    const auto whole = trimmed(text);
    return !find_credentials(text).empty() ||
           (whole.find_first_of(" \n") == std::string_view::npos && is_credential_value(hint, whole));
}

}  // namespace

bool may_hold_credentials(const std::filesystem::path& path) {
    std::deque waiting{path};
    for (std::size_t seen = 0; seen < limits::learned_entries_searched && !waiting.empty(); ++seen) {
        const auto entry = std::move(waiting.front());
        waiting.pop_front();
        struct stat status{};
        if (::lstat(entry.c_str(), &status) != 0) continue;
        try {
            if (S_ISREG(status.st_mode) && status.st_size <= limits::learned_file_bytes && file_holds_credential(entry))
                return true;
            const bool is_worth_entering = S_ISDIR(status.st_mode) && entry.filename() != "node_modules";
            if (!is_worth_entering || waiting.size() >= limits::learned_entries_searched) continue;
            for (const auto& name : names_in_folder(entry)) waiting.push_back(entry / name);
        } catch (const Error&) {
            return true;  // its owner has shut it
        }
    }
    return false;
}

}  // namespace postern::run
