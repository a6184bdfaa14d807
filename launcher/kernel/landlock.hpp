#pragma once

#include <string>
#include <vector>

#include "base/fd.hpp"

namespace postern::launcher {

// Closes what mounts and namespaces leave open, as far as this kernel can: Unix sockets made outside, writing to
// named pipes and inherited files outside the writable paths, and signals to postern's own process group.
class Landlock {
public:
    Landlock();

    bool guards_unix_sockets() const;
    bool guards_signals() const;
    std::string description() const;

    // Also lets the command reopen for writing the descriptors that it inherits for writing.
    void restrict_self(const std::vector<std::string>& writable, const std::vector<std::string>& sockets,
                       const std::vector<int>& inherited) const;

private:
    long version_;
};

}  // namespace postern::launcher
