#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace postern {

struct Resolved {
    std::string path;                // with no link, "." or ".." left
    mode_t mode = 0;                 // 0 if it does not exist
    std::vector<std::string> links;  // where each link on the way lies

    bool exists() const { return mode != 0; }
    bool is_folder() const { return S_ISDIR(mode); }
    bool is_file() const { return S_ISREG(mode); }

    // The descriptor of this process that it names, as /dev/stdout and /dev/fd/3 do.
    std::optional<int> descriptor() const;
};

// Resolves absolute paths, which need not exist, asking the kernel once about each name.
class Resolver {
public:
    // Throws Error at a folder that the user has shut but could open again, as a command could then too.
    Resolved operator()(std::string_view path);

private:
    struct Entry {
        mode_t mode = 0;
        std::string target;
    };

    const Entry& look(const std::string& path);
    void walk(std::string_view path, Resolved& result);

    std::unordered_map<std::string, Entry> seen_;
};

// These two read what a command may have planted: they never block, and give nothing for what is missing or of
// another type. They throw Error where the user could read it after a chmod.
std::optional<std::string> read_settings_file(const std::string& path);
std::vector<std::string> names_in_folder(const std::string& path);

}  // namespace postern
