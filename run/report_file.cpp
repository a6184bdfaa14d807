#include "run/report_file.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "policy/site.hpp"
#include "run/conflicts.hpp"

namespace postern::run {

std::optional<ReportFile> ReportFile::open(const policy::PolicyOptions& options, const WritablePlaces& places) {
    const auto name = options.find("--report");
    if (!name) return std::nullopt;
    if (*name == "-") throw Error("--report takes a file: for stdout, which the command shares, name /dev/stdout");
    ReportFile file;
    file.path_ = places.workspace() / *name;
    file.descriptor_ = places.open_for_writing(file.path_, O_TRUNC, 0666);
    return file;
}

std::optional<ReportFile> ReportFile::open_without_policy(const policy::PolicyOptions& options) {
    const auto name = options.find("--report");
    if (!name) return std::nullopt;
    try {
        const auto policy =
            policy::load_policy({policy::OptionsOf::run, {{"--report", *name}, {"--no-project-policy", ""}}});
        refuse_shared_files(options, policy);
        return open(options, policy::Site::here().writable_places(policy));
    } catch (const Error&) {
        return std::nullopt;
    }
}

void ReportFile::write(std::string_view report) const {
    write_all(descriptor_.get(), report, "the report " + path_.native());
}

}  // namespace postern::run
