#pragma once

#include <string>

#include "base/fd.hpp"

namespace postern::launcher {

// Only what exists can be mounted read-only. This keeps one of postern's own folders in being while a command could
// write there, and takes it away again if this run made it, it is still empty, and no other run relies on it.
class BorrowedFolder {
public:
    explicit BorrowedFolder(std::string path);
    BorrowedFolder(BorrowedFolder&&) noexcept = default;
    ~BorrowedFolder();

private:
    bool borrow();  // returns false if it must be tried again

    std::string path_;
    bool made_ = false;
    Fd lock_;
};

}  // namespace postern::launcher
