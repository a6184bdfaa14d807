#include "secrets/settings/git_index.hpp"

#include <boost/endian/conversion.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "base/bytes.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/limits.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/paths/regions.hpp"
#include "base/text.hpp"

namespace postern::secrets {
namespace {

// See gitformat-index(5). Before version 4, entries are sorted by path and start at 12 plus a multiple of 8.
constexpr std::size_t index_header = 12;
constexpr std::size_t index_window = 8192;

std::string read_part(const Fd& file, std::size_t offset, std::size_t size) {
    std::string part(size, '\0');
    const auto count = ::pread(file.get(), part.data(), size, static_cast<off_t>(offset));
    part.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return part;
}

// The path of the first entry that starts in `part`, which is told by its mode and by its path's length.
std::optional<std::string_view> first_index_path(std::string_view part) {
    constexpr std::size_t mode_at = 24;
    for (; part.size() > 80; part.remove_prefix(8)) {
        const auto mode = boost::endian::load_big_u32(byte_data(part) + mode_at);
        if (mode != 0100644 && mode != 0100755 && mode != 0120000) continue;
        for (const std::size_t flags_at : {60U, 72U}) {  // after SHA-1, or SHA-256
            const auto flags = boost::endian::load_big_u16(byte_data(part) + flags_at);
            const auto rest = part.substr(flags_at + ((flags & 0x4000) != 0 ? 4 : 2));
            if (const std::size_t size = flags & 0xfffU; size > 0 && rest.find('\0') == size)
                return rest.substr(0, size);
        }
    }
    return std::nullopt;
}

// A large repository's index is too long to read at each start. A wrong turn can only miss the entry.
std::string part_round_entry(const Fd& index, std::size_t size, std::string_view name) {
    if (read_part(index, 0, 8).ends_with('\4'))
        return read_part(index, 0, std::min(size, limits::git_index_scan_bytes));
    std::size_t low = index_header;
    std::size_t high = std::max(size, low);
    while (high - low > index_window) {
        const std::size_t middle = low + (high - low) / 16 * 8;
        const auto part = read_part(index, middle, index_window / 4);
        const auto found = first_index_path(part);
        (found && *found <= name ? low : high) = middle;
    }
    return read_part(index, low, 2 * index_window);
}

bool index_has(const std::string& top, std::string_view name, std::string_view content) {
    std::string folder = top + "/.git";
    if (const auto pointer = read_settings_file(folder); pointer && pointer->starts_with("gitdir:"))
        folder = join_path(top, trimmed(std::string_view(*pointer).substr(7)));
    const Fd index(::open((folder + "/index").c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    struct stat status{};
    if (!index || ::fstat(index.get(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    const auto part = part_round_entry(index, static_cast<std::size_t>(status.st_size), name);
    const auto object = fmt::format("blob {}{}{}", content.size(), '\0', content);
    return part.find(sha1(object)) != std::string::npos || part.find(sha256(object)) != std::string::npos;
}

}  // namespace

bool is_in_git_index(const std::string& path, std::string_view content) {
    for (auto top = parent_of(path); top != "/"; top = parent_of(top)) {
        if (::access(join_path(top, ".git").c_str(), F_OK) != 0) continue;
        try {
            return index_has(std::string(top), std::string_view(path).substr(top.size() + 1), content);
        } catch (const Error&) {
            return false;
        }
    }
    return false;
}

}  // namespace postern::secrets
