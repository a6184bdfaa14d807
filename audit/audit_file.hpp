#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace postern::audit {

// Where the lines of one `run` or `serve` go. Safe to share between threads.
class AuditFile {
public:
    using Open = std::function<Fd()>;  // throws Error

    // `name` is what messages call it. A file must have been opened with O_APPEND, which keeps concurrent runs apart.
    // If the file is deleted, the log goes on in what `open` gives. Without `open`, it fails then.
    AuditFile(Fd descriptor, std::string name, Open open = {});

    // Makes the file, private to the user, if it is missing. Throws Error.
    static std::shared_ptr<AuditFile> open(const std::filesystem::path& path);

    // Once `detail_bytes` have been written the log is_large(), and past `most_bytes` it fails. Call before sharing it.
    void limit_size(std::uint64_t detail_bytes, std::uint64_t most_bytes);
    bool is_large() const { return written_.load(std::memory_order_relaxed) >= detail_bytes_; }

    // Lines that have been appended, and with which any file that replaces a deleted one must start.
    void keep_as_heading(std::string_view lines);

    // Goes on in the file that now has its name, for log rotation. Throws Error, changing nothing.
    void reopen();

    // Appends whole lines in one piece. After one failure it writes nothing more.
    bool append(std::string_view lines);

    bool sound() const { return sound_.load(std::memory_order_acquire); }
    std::string failure() const;  // "cannot write the audit log NAME: No space left on device"
    const std::string& name() const { return name_; }
    const std::string& run_id() const { return run_id_; }

private:
    void adopt(Fd descriptor);
    void write(std::string_view lines);

    Fd descriptor_;
    bool had_name_ = false;  // unlike a pipe, or a temporary file that stdout was sent to
    bool has_reader_ = false;
    bool line_is_torn_ = false;
    std::string name_;
    Open open_;
    std::string heading_;
    std::atomic<std::uint64_t> written_ = 0;
    std::uint64_t detail_bytes_ = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t most_bytes_ = std::numeric_limits<std::uint64_t>::max();
    std::string run_id_;
    mutable std::mutex mutex_;
    std::string failure_;
    std::atomic<bool> sound_ = true;
};

}  // namespace postern::audit
