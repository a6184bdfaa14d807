#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "base/fd.hpp"
#include "base/paths/writable_places.hpp"
#include "policy/loading/options.hpp"

namespace postern::run {

// The file of --report. It is emptied at the start, so that a run that is killed leaves no older report behind.
class ReportFile {
public:
    ReportFile() = default;
    ReportFile(const ReportFile&) = delete;
    ~ReportFile() { stop_watching_signals(); }

    // Does nothing without --report. Throws Error.
    void open(const policy::PolicyOptions& options, const WritablePlaces& places);

    // For a run whose policy was refused. Does nothing unless --report by itself is within the locks.
    void open_without_policy(const policy::PolicyOptions& options);

    // Until the command starts, a signal ends postern at once. From open() to this call, the report is written first.
    static void stop_watching_signals();

    // No result unless it is open.
    const std::optional<std::filesystem::path>& path() const { return path_; }
    void write(std::string_view report) const;

private:
    void watch_signals();
    static void handle(int signal);

    std::optional<std::filesystem::path> path_;
    Fd descriptor_;
    std::map<int, std::string> signal_reports_;  // made beforehand, as a handler cannot allocate
};

}  // namespace postern::run
