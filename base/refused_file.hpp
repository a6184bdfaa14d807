#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/process/process_info.hpp"

namespace postern {

enum class FileAccess : std::uint8_t { read, write };

constexpr std::string_view access_name(FileAccess access) {
    return access == FileAccess::read ? "read" : "write";
}

// Something that the fence kept a command from doing to a file, and that would have worked outside.
struct RefusedFile {
    std::string path;  // absolute
    FileAccess access = FileAccess::read;
    std::string setting;  // if only this setting in the file was refused: "core.hooksPath"
    std::string why;      // "it is outside the workspace"
    std::string fix;      // "--write ~/reports"; empty if no option lifts it
    bool credential = false;
    std::optional<ProcessInfo> process;
    std::string opened_by_fix;  // the path for a policy's `show` or `write`, if --learn may propose it

    auto fields(auto& archive) { return archive(path, access, setting, why, fix, credential, process, opened_by_fix); }
};

}  // namespace postern
