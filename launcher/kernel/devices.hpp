#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/fd.hpp"

namespace postern::launcher {

// The fence's own /dev. Root owns the disks in the real one, and any user their other terminals.
class Devices {
public:
    // Takes the harmless devices from the real /dev, while they still work there. The terminal of the standard
    // descriptors becomes /dev/console, where ttyname() finds it. `program`, unless it is empty, is postern's own
    // file, for commands to run.
    explicit Devices(const std::string& program);

    // Mounts a new /dev, still writable, with those devices and pseudo-terminals of its own.
    void mount() const;

    // Adds a file that nobody may open for each device of default_paths::refused_devices that is not there yet.
    void refuse_others() const;

private:
    void keep_terminal();

    std::vector<std::pair<std::string, Fd>> trees_;
    std::vector<std::string> refused_;
    bool has_program_;
};

// Makes an empty file or folder, and the folders above it. It may exist.
void make_mount_point(const std::string& path, bool folder, unsigned permissions, unsigned parent_permissions = 0755);

}  // namespace postern::launcher
