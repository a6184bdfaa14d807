#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "base/fd.hpp"
#include "base/paths/writable_places.hpp"
#include "policy/loading/options.hpp"

namespace postern::run {

// The file of --report. It is emptied at the start, so that a run that is killed leaves no older report behind.
class ReportFile {
public:
    // No result without --report. Throws Error.
    static std::optional<ReportFile> open(const policy::PolicyOptions& options, const WritablePlaces& places);

    // For a run whose policy was refused. No result unless --report by itself is within the locks.
    static std::optional<ReportFile> open_without_policy(const policy::PolicyOptions& options);

    const std::filesystem::path& path() const { return path_; }
    int descriptor() const { return descriptor_.get(); }
    void write(std::string_view report) const;

private:
    std::filesystem::path path_;
    Fd descriptor_;
};

}  // namespace postern::run
