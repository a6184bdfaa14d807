#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "audit/daily_logs.hpp"
#include "audit/reading/log_reader.hpp"
#include "audit/reading/summary_json.hpp"
#include "audit/reading/summary_page.hpp"
#include "audit/reading/tables.hpp"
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
    std::string by;
    bool json = false;
    std::optional<std::string> html;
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

std::string summary_text(const audit::Summary& summary, std::string_view by) {
    const auto runs = summary.runs();
    const auto hosts = summary.hosts();
    if (runs.empty()) return "No runs on record for this selection.\n";
    if (by == "run") return aligned_text(audit::run_table(runs));
    if (by == "subject") {
        const auto subjects = summary.subjects();
        return subjects.empty() ? "No subjects: only a gateway's log has them.\n"
                                : aligned_text(audit::subject_table(subjects));
    }
    auto text = hosts.empty() ? "No host was contacted or blocked.\n" : aligned_text(audit::host_table(hosts));
    if (by == "host") return text;

    const auto latest = std::span(runs).last(std::min<std::size_t>(runs.size(), 5));
    text += '\n' + aligned_text(audit::run_table(latest));
    if (latest.size() == runs.size()) return text;
    return text + fmt::format("These are the latest {} of {} runs; --by run lists all.\n", latest.size(), runs.size());
}

void write_page(const std::string& path, const audit::Summary& summary) {
    if (path == "-") {
        write_all(STDOUT_FILENO, audit::summary_page(summary), "the output");
        return;
    }
    const Fd page(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0600));
    if (!page) throw_errno("cannot write " + path);
    write_all(page.get(), audit::summary_page(summary), path);
    say("wrote " + path);
}

int print_audit(const AuditOptions& options) {
    const auto logs = logs_to_read(options.files);
    // Also what `--html LOG` would do, typed in the belief that the page goes to stdout.
    if (options.html && (has_file(logs, *options.html) || options.html->ends_with(".jsonl"))) {
        throw Error(
            fmt::format("--html {} would overwrite a log; name the page, as in --html audit.html", *options.html));
    }
    if (options.json && options.html == "-") throw Error("--json and --html - cannot share standard output");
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

    if (options.html) write_page(*options.html, summary);
    if (options.json || !options.html) {
        write_all(STDOUT_FILENO, options.json ? audit::summary_json(summary) : summary_text(summary, options.by),
                  "the output");
    }
    return 0;
}

}  // namespace

void add_audit_command(CommandLine& line) {
    auto& command = line.add("audit", "Show the hosts that were contacted and blocked");
    auto& options = command.state<AuditOptions>();
    command.positional("FILE", "Logs, folders of logs, or - for standard input (default: your own logs)",
                       options.files);
    const ValueSink take_by = [&options](const std::string& by) {
        if (by != "host" && by != "run" && by != "subject") throw Error("--by takes host, run or subject");
        options.by = by;
    };
    command.option("--by", "WHAT", "One table, by host, run or subject (default: hosts, then the latest runs)", take_by)
        .choices = {"host", "run", "subject"};
    command.option("--since", "WHEN", "Only from this time on: 90m, 7d, 2027-01-02 or 2027-01-02T08:00Z",
                   ValueSink([&options](const std::string& text) { options.filter.since = parse_since(text); }));
    command.option("--run", "ID", "Only the run whose id starts like this", options.filter.run);
    command.option("--subject", "NAME", "Only this subject's traffic, in a gateway's log", options.filter.subject);
    command.flag("--json", "Print all tables as JSON", options.json);
    command.option("--html", "FILE", "Write one self-contained page with a timeline; - for standard output",
                   options.html);
    command.example("postern audit --since 24h", "Where did the last day's commands go?");
    command.example("postern audit ci.jsonl --html audit.html", "A page to attach to a CI job");
    command.action = [&options] { return print_audit(options); };
}

}  // namespace postern::cli
