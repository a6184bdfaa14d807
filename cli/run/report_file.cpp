#include "cli/run/report_file.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/run/conflicts.hpp"
#include "cli/run/site.hpp"

namespace postern {

std::optional<ReportFile> ReportFile::open(const PolicyOptions& options, const WritablePlaces& places) {
    const auto name = options.find("--report");
    if (!name) return std::nullopt;
    if (*name == "-") throw Error("--report takes a file: for stdout, which the command shares, name /dev/stdout");
    ReportFile file;
    file.path_ = places.workspace() / *name;
    file.descriptor_ = places.open_for_writing(file.path_, O_TRUNC, 0666);
    return file;
}

std::optional<ReportFile> ReportFile::open_without_policy(const PolicyOptions& options) {
    const auto name = options.find("--report");
    if (!name) return std::nullopt;
    try {
        const auto policy = load_policy({OptionsOf::run, {{"--report", *name}, {"--no-project-policy", ""}}});
        refuse_shared_files(options, policy);
        return open(options, Site::here().writable_places(policy));
    } catch (const Error&) {
        return std::nullopt;
    }
}

void ReportFile::write(std::string_view report) const {
    write_all(descriptor_.get(), report, "the report " + path_.native());
}

}  // namespace postern
