#include "launcher/plan/borrowed_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <thread>

#include "base/error.hpp"
#include "base/kernel_files.hpp"
#include "base/paths/private_folder.hpp"
#include "base/paths/regions.hpp"

namespace postern::launcher {
namespace {

// Whether a command could make `path`, if need be after a chmod.
bool could_be_made(std::string path) {
    struct stat status{};
    while (::stat(path.c_str(), &status) != 0) path.resize(parent_of(path).size());
    return ::access(path.c_str(), W_OK) == 0 || (errno != EROFS && status.st_uid == ::geteuid());
}

}  // namespace

// Another run may be taking the folder away just now.
BorrowedFolder::BorrowedFolder(std::string path) : path_(std::move(path)) {
    constexpr int attempts = 1000;
    for (int attempt = 0; !borrow(); ++attempt) {
        if (attempt == attempts) throw Error("cannot protect " + path_ + ": another process keeps it locked");
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
}

bool BorrowedFolder::borrow() {
    if (::access(path_.c_str(), F_OK) != 0) {
        if (!could_be_made(path_)) return true;
        make_private_folder(path_);
        made_ = true;
        // Every user's postern must be able to see that the administrator has no policy.
        if (is_within(path_, "/etc") && ::chmod(path_.c_str(), 0755) != 0 && errno != ENOENT)
            throw_errno("cannot open up " + path_);
    }
    lock_ = open_without_links(path_, O_RDONLY | O_DIRECTORY);
    if (!lock_ && errno != ENOENT && made_) throw_errno("cannot protect " + path_);
    if (!lock_) return errno != ENOENT;
    if (::flock(lock_.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
    struct stat status{};
    return ::fstat(lock_.get(), &status) == 0 && status.st_nlink > 0;
}

BorrowedFolder::~BorrowedFolder() {
    if (made_ && lock_ && ::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) ::rmdir(path_.c_str());
}

}  // namespace postern::launcher
