#pragma once

#include <map>
#include <string>

#include "audit/audit_log.hpp"
#include "audit/tally.hpp"
#include "base/embedded_file.hpp"

namespace postern::run {

std::span<const EmbeddedFile> routine_probe_files();  // configs/routine-probes.txt, built in

// Whether programs try this file unasked, and do without.
bool is_routine_probe(const RefusedFile& file, const std::string& home);

// Counts a run's refused files and logs each once, in bounded memory and log.
class RefusedFiles {
public:
    RefusedFiles(audit::AuditLog& log, audit::Tally& tally, std::string home);

    void add(RefusedFile file);

private:
    audit::AuditLog* log_;
    audit::Tally* tally_;
    std::string home_;
    audit::FileCounts routine_credentials_;
    std::map<std::string, std::size_t> listed_with_fix_;
};

// For say(): credentials first, then a line for each folder.
std::string refused_file_lines(const audit::Tally& tally, const std::string& workspace, const std::string& home);

}  // namespace postern::run
