#pragma once

#include <map>
#include <string>

#include "audit/audit_log.hpp"
#include "audit/tally.hpp"
#include "base/embedded_file.hpp"

namespace postern::run {

std::span<const EmbeddedFile> routine_probe_files();  // configs/routine-probes.txt, built in

// Counts a run's refused files and logs each once, in bounded memory and log.
class RefusedFiles {
public:
    RefusedFiles(audit::AuditLog& log, audit::Tally& tally, std::string home);

    void add(RefusedFile file);

    // Those that were kept back, because programs mostly do without them.
    void add_optional_files();

private:
    void list(RefusedFile file);

    audit::AuditLog* log_;
    audit::Tally* tally_;
    std::string home_;
    audit::FileCounts routine_credentials_;
    audit::FileCounts optional_;
    std::map<std::string, std::size_t> listed_with_fix_;
};

// For say(): credentials first, then a line for each folder.
std::string refused_file_lines(const audit::Tally& tally, const std::string& workspace, const std::string& home);

}  // namespace postern::run
