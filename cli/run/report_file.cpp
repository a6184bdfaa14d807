#include "cli/run/report_file.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/run/output_file.hpp"
#include "cli/run/site.hpp"

namespace postern {
namespace {

// Emptying one of these would lose it.
void refuse_other_uses(const std::filesystem::path& report, const PolicyOptions& options) {
    for (const auto& [name, value] : options.given) {
        if (name != "--audit" && name != "--policy" && name != "--learn-into") continue;
        std::error_code error;
        const auto resolved = std::filesystem::weakly_canonical(report, error);
        if (error || resolved != std::filesystem::weakly_canonical(std::filesystem::absolute(value), error)) continue;
        if (!std::filesystem::is_other(resolved, error)) throw Error("--report and " + name + " name the same file");
    }
}

}  // namespace

std::optional<ReportFile> ReportFile::open(const PolicyOptions& options, const WritablePlaces& places) {
    const auto name = options.find("--report");
    if (!name) return std::nullopt;
    if (*name == "-") throw Error("--report takes a file: for stdout, which the command shares, name /dev/stdout");
    ReportFile file;
    file.path_ = places.workspace() / *name;
    refuse_other_uses(file.path_, options);
    file.descriptor_ = open_output(file.path_, O_TRUNC, 0666, places);
    return file;
}

std::optional<ReportFile> ReportFile::open_without_policy(const PolicyOptions& options) {
    const auto name = options.find("--report");
    if (!name) return std::nullopt;
    try {
        const auto policy = load_policy({OptionsOf::run, {{"--report", *name}, {"--no-project-policy", ""}}});
        return open(options, Site::here().writable_places(policy));
    } catch (const Error&) {
        return std::nullopt;
    }
}

void ReportFile::write(std::string_view report) const {
    write_all(descriptor_.get(), report, "the report " + path_.native());
}

}  // namespace postern
