#include "launcher/git/index.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/paths/regions.hpp"
#include "launcher/git/records.hpp"

namespace postern::launcher {
namespace {

constexpr std::size_t index_header_size = 12;
constexpr std::size_t entry_mode_at = 24;
constexpr std::size_t entry_id_at = 40;
constexpr std::size_t gitlink_mode = 0160000;
constexpr std::size_t extended_flag = 0x4000;
constexpr std::size_t stage_mask = 0x3000;
constexpr std::size_t name_length_mask = 0xfff;
constexpr unsigned char assume_valid_flag = 0x80;  // in the first byte of the flags

// A smaller one is read sooner than its cache.
constexpr off_t cached_index_size = 65536;

void insist_on_index(bool holds) {
    if (!holds) throw Error("it is not an index that postern can read");
}

std::size_t big_endian_at(std::string_view bytes, std::size_t at, std::size_t size) {
    insist_on_index(at + size <= bytes.size());
    std::size_t number = 0;
    for (const char byte : bytes.substr(at, size)) number = number << 8U | static_cast<unsigned char>(byte);
    return number;
}

// Version 4 starts a name with the number of bytes to drop from the one before.
std::size_t take_dropped_length(std::string_view index, std::size_t& at) {
    auto byte = big_endian_at(index, at++, 1);
    auto length = byte & 0x7fU;
    while ((byte & 0x80U) != 0) {
        insist_on_index(length < index.size());
        byte = big_endian_at(index, at++, 1);
        length = (length + 1) << 7U | (byte & 0x7fU);
    }
    return length;
}

std::string read_index(const std::string& file) {
    return read_regular_file(file, limits::git_index_bytes).value_or("");
}

// A split index leaves out the names that are in its shared part.
void for_each_entry_in(const std::string& folder, ObjectFormat format,
                       const std::function<void(const IndexEntry&)>& visit) {
    const auto index = read_index(folder + "/index");
    for_each_index_entry(index, format, visit);
    if (index.rfind("link") == std::string::npos) return;
    for (const auto& name : names_in_folder(folder))
        if (name.starts_with("sharedindex.")) for_each_index_entry(read_index(join_path(folder, name)), format, visit);
}

// A large index is too long to read at each start, so the answer to each question is kept until it changes.
std::vector<std::string> answer_from_index(const std::string& git_folder, const std::string& question,
                                           const std::string& cache_folder,
                                           const std::function<std::vector<std::string>()>& answer) {
    const auto file = git_folder + "/index";
    const auto before = file_clock();
    struct stat status{};
    if (::stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
    if (status.st_size < cached_index_size) return answer();

    const RecordFile cache(join_path(cache_folder, sha256_hex(file + question) + ".index"));
    const auto stamp = settled_stamp(status, before);
    auto records = cache.read();
    if (records.empty() || stamp.empty() || records.back() != stamp) {
        records = answer();
        records.push_back(stamp);
        cache.write(records);
    }
    records.pop_back();
    return records;
}

}  // namespace

void for_each_index_entry(std::string_view index, ObjectFormat format,
                          const std::function<void(const IndexEntry&)>& visit) {
    const auto version = big_endian_at(index, 4, 4);
    insist_on_index(index.starts_with("DIRC") && version >= 2 && version <= 4);
    std::string path;
    std::size_t start = index_header_size;
    for (auto left = big_endian_at(index, 8, 4); left > 0; --left) {
        const auto flags_at = start + entry_id_at + format.size();
        const auto flags = big_endian_at(index, flags_at, 2);
        auto at = flags_at + ((flags & extended_flag) != 0 ? 4 : 2);
        const auto dropped = version == 4 ? take_dropped_length(index, at) : path.size();
        const auto end = index.find('\0', at);
        insist_on_index(end != std::string_view::npos && dropped <= path.size());
        path.resize(path.size() - dropped);
        path += index.substr(at, end - at);
        insist_on_index(std::min(path.size(), name_length_mask) == (flags & name_length_mask));
        visit({path, (big_endian_at(index, start + entry_mode_at, 4) & S_IFMT) == gitlink_mode, flags_at,
               (flags & stage_mask) != 0, index.substr(start + entry_id_at, format.size())});
        start = version == 4 ? end + 1 : start + (end - start + 8) / 8 * 8;
    }
}

std::vector<std::string> repositories_in_index(const std::string& git_folder, ObjectFormat format,
                                               const std::string& cache_folder) {
    return answer_from_index(git_folder, std::string(format.name()), cache_folder, [&] {
        std::vector<std::string> paths;
        bool has_nameless = false;  // then any of the shared names may be meant
        for_each_entry_in(git_folder, format, [&](const IndexEntry& entry) {
            if (entry.is_repository && entry.path.empty()) has_nameless = true;
            if ((entry.is_repository || has_nameless) && !entry.path.empty()) paths.emplace_back(entry.path);
        });
        return paths;
    });
}

std::vector<std::string> blobs_in_index(const std::string& git_folder, ObjectFormat format, const std::string& name,
                                        const std::string& cache_folder) {
    return answer_from_index(git_folder, fmt::format("{}/{}", format.name(), name), cache_folder, [&] {
        std::vector<std::string> ids;
        for_each_entry_in(git_folder, format, [&](const IndexEntry& entry) {
            if (entry.path.empty() || entry.path.substr(entry.path.rfind('/') + 1) == name)
                ids.push_back(hex_id(entry.id));
        });
        return ids;
    });
}

void assume_unchanged(std::string& index, ObjectFormat format, const std::set<std::string, std::less<>>& paths,
                      bool is_assumed) {
    for_each_index_entry(index, format, [&](const IndexEntry& entry) {
        auto& flags = index[entry.flags_at];
        const bool was_assumed = (static_cast<unsigned char>(flags) & assume_valid_flag) != 0;
        if (paths.contains(entry.path) && was_assumed != is_assumed)
            flags = static_cast<char>(static_cast<unsigned char>(flags) ^ assume_valid_flag);
    });
    insist_on_index(index.size() >= index_header_size + format.size());
    index.resize(index.size() - format.size());
    index += format.digest(index);
}

}  // namespace postern::launcher
