#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "audit/daily_logs.hpp"
#include "audit/reading/log_reader.hpp"
#include "audit/reading/summary_json.hpp"
#include "audit/reading/summary_markdown.hpp"
#include "audit/reading/summary_page.hpp"
#include "audit/reading/summary_text.hpp"
#include "base/duration.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/say.hpp"
#include "base/text.hpp"
#include "base/utc_time.hpp"
#include "cli/commands.hpp"

namespace postern::cli {
namespace {

namespace fs = std::filesystem;

struct AuditOptions {
    std::vector<std::string> files;
    audit::AuditFilter filter;
    audit::SummaryView view = audit::SummaryView::overview;
    bool json = false;
    std::optional<std::string> html;
    std::optional<std::string> markdown;
};

std::chrono::sys_seconds parse_since(const std::string& text) {
    using namespace std::chrono;
    if (trimmed(text).ends_with('M')) throw Error("--since knows no months: write m for minutes, or days as in 30d");
    if (const auto age = parse_duration(text)) return floor<seconds>(system_clock::now()) - *age;
    if (const auto time = parse_time(trimmed(text))) return *time;
    throw Error(
        fmt::format("--since takes an age such as 90m or 7d, or a time such as 2027-01-02 or "
                    "2027-01-02T08:00Z, not '{}'",
                    printable(text)));
}

std::vector<fs::path> logs_in_folder(const fs::path& folder) {
    std::vector<fs::path> logs;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
        if (entry.path().extension() == ".jsonl") logs.push_back(entry);
    }
    if (error && error != std::errc::no_such_file_or_directory) {
        throw Error(fmt::format("cannot read {}: {}", folder.native(), error.message()));
    }
    if (logs.empty()) say(fmt::format("there are no audit logs in {}", folder.native()));
    std::ranges::sort(logs);
    return logs;
}

bool has_file(const std::vector<fs::path>& files, const fs::path& file) {
    std::error_code absent;
    return std::ranges::any_of(files, [&](const fs::path& other) { return fs::equivalent(file, other, absent); });
}

// A log that is named twice must not count twice.
std::vector<fs::path> logs_to_read(const std::vector<std::string>& names) {
    if (names.empty()) return logs_in_folder(audit::audit_folder(UserFolders::from_environment()));
    std::vector<fs::path> logs;
    for (const fs::path name : names) {
        std::error_code absent;
        for (auto& log : fs::is_directory(name, absent) ? logs_in_folder(name) : std::vector{name}) {
            if (!has_file(logs, log)) logs.push_back(std::move(log));
        }
    }
    return logs;
}

void add_log(const fs::path& path, audit::Summary& summary) {
    const auto name = path == "-" ? "standard input" : printable(path.native());
    const auto failure = "cannot read " + name;
    const Fd log(checked(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC), failure));
    audit::LogReader reader(name, [&summary](const audit::AuditEntry& entry) { summary.add(entry); });
    std::vector<char> block(1U << 18U);
    while (const auto size = checked(TEMP_FAILURE_RETRY(::read(log.get(), block.data(), block.size())), failure)) {
        reader.read({block.data(), static_cast<std::size_t>(size)});
    }
    if (auto skipped = reader.finish()) summary.note(std::move(*skipped));
}

audit::SummaryView parse_view(const std::string& by) {
    if (by == "host") return audit::SummaryView::hosts;
    if (by == "file") return audit::SummaryView::files;
    if (by == "run") return audit::SummaryView::runs;
    if (by == "subject") return audit::SummaryView::subjects;
    throw Error("--by takes host, file, run or subject");
}

// Also catches `--html LOG`, typed in the belief that the page goes to stdout.
void refuse_to_overwrite(const std::vector<fs::path>& logs, std::string_view option,
                         const std::optional<std::string>& path, std::string_view example) {
    if (path && (has_file(logs, *path) || path->ends_with(".jsonl")))
        throw Error(fmt::format("{0} {1} would overwrite a log; name the page, as in {0} {2}", option, *path, example));
}

void write_page(const std::string& path, std::string_view content) {
    if (path == "-") {
        write_all(STDOUT_FILENO, content, "the output");
        return;
    }
    const Fd page(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0600));
    if (!page) throw_errno("cannot write " + path);
    write_all(page.get(), content, path);
    say("wrote " + path);
}

int print_audit(const AuditOptions& options) {
    const auto logs = logs_to_read(options.files);
    refuse_to_overwrite(logs, "--html", options.html, "audit.html");
    refuse_to_overwrite(logs, "--markdown", options.markdown, "audit.md");
    if (options.json && options.html == "-") throw Error("--json and --html - cannot share standard output");
    if (options.json && options.markdown == "-") throw Error("--json and --markdown - cannot share standard output");
    if (options.html && options.html == options.markdown) throw Error("--html and --markdown cannot share a file");
    audit::Summary summary(options.filter);
    for (const auto& log : logs) {
        try {
            add_log(log, summary);
        } catch (const audit::NotAnAuditLog& error) {
            // One ruined file in a folder must not keep the others from being read.
            if (std::ranges::count(options.files, log.native()) > 0) throw;
            summary.note(fmt::format("skipped: {}", error.what()));
        }
    }
    for (const auto& note : summary.notes()) say(note);

    if (!options.filter.run.empty() && summary.runs().empty()) {
        throw Error(
            fmt::format("no run in this selection has an id that starts with '{}'", printable(options.filter.run)));
    }

    if (options.html) write_page(*options.html, audit::summary_page(summary));
    if (options.markdown) write_page(*options.markdown, audit::summary_markdown(summary));
    if (options.json) {
        write_page("-", audit::summary_json(summary));
    } else if (!options.html && !options.markdown) {
        write_page("-", audit::summary_text(summary, options.view));
    }
    return 0;
}

}  // namespace

void add_audit_command(CommandLine& line) {
    auto& command = line.add("audit", "Show the hosts that were contacted and blocked, and the files refused");
    auto& options = command.state<AuditOptions>();
    command.positional("FILE", "Logs, folders of logs, or - for standard input (default: your own logs)",
                       options.files);
    const ValueSink take_by = [&options](const std::string& by) { options.view = parse_view(by); };
    command
        .option("--by", "WHAT", "One table, by host, file, run or subject (default: hosts, files, the latest runs)",
                take_by)
        .choices = {"host", "file", "run", "subject"};
    command.option("--since", "WHEN", "Only from this time on: 90m, 7d, 2027-01-02 or 2027-01-02T08:00Z",
                   ValueSink([&options](const std::string& text) { options.filter.since = parse_since(text); }));
    command.option("--run", "ID", "Only the run whose id starts like this, and its commands", options.filter.run);
    command.option("--subject", "NAME", "Only this subject's traffic, in a gateway's log", options.filter.subject);
    command.flag("--json", "Print all tables as JSON", options.json);
    command.option("--html", "FILE", "Write one self-contained page with a timeline; - for standard output",
                   options.html);
    command.option("--markdown", "FILE", "Write a summary for a CI job's page; - for standard output",
                   options.markdown);
    command.example("postern audit --since 24h", "Where did the last day's commands go?");
    command.example("postern audit ci.jsonl --html audit.html", "A page to attach to a CI job");
    command.action = [&options] { return print_audit(options); };
}

}  // namespace postern::cli
