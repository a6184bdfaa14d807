#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace postern::audit {

// Where the lines of one `run` or `serve` go. Safe to share between threads.
class AuditFile {
public:
    // `name` is what messages call it. A file must have been opened with O_APPEND, which keeps concurrent runs apart.
    AuditFile(Fd descriptor, std::string name);

    // Makes the file, private to the user, if it is missing. Throws Error.
    static std::shared_ptr<AuditFile> open(const std::filesystem::path& path);

    // Goes on in the file that now has the name given to open(), for log rotation. Throws Error, changing nothing.
    void reopen();

    // Appends whole lines in one piece. After one failure it writes nothing more.
    bool append(std::string_view lines);

    bool sound() const { return sound_.load(std::memory_order_acquire); }
    std::string failure() const;  // "cannot write the audit log NAME: No space left on device"
    const std::string& name() const { return name_; }
    const std::string& run_id() const { return run_id_; }

private:
    Fd descriptor_;
    std::string name_;
    std::string run_id_;
    mutable std::mutex mutex_;
    std::string failure_;
    std::atomic<bool> sound_ = true;
};

}  // namespace postern::audit
