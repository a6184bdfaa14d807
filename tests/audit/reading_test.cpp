#include <doctest/doctest.h>
#include <fmt/core.h>

#include "audit/reading/log_reader.hpp"
#include "audit/reading/summary_page.hpp"
#include "audit/reading/tables.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/utc_time.hpp"

namespace postern::audit {
namespace {

constexpr std::chrono::sys_seconds log_began(std::chrono::seconds(1'800'000'000));

std::string log_line(std::int64_t second, std::string_view run, std::string_view event, std::string_view rest) {
    return fmt::format(R"({{"time":"{}","run":"{}","event":"{}",{}}})",
                       time_text(log_began + std::chrono::seconds(second)), run, event, rest) +
           '\n';
}

std::string sample_log() {
    return log_line(0, "aa", "start", R"("version":1,"command":["sh","-c","echo <b>\u001b[2J"])") +
           log_line(1, "aa", "contact", R"("host":"api.test","port":443)") +
           log_line(2, "aa", "request",
                    R"("host":"api.test","port":443,"secrets":["KEY"],"bytes_up":10,"bytes_down":2048)") +
           log_line(3, "bb", "contact", R"("host":"2001:db8::1","port":22,"subject":"job")") +
           log_line(60, "aa", "failure", R"("host":"api.test","port":443)") +
           log_line(61, "aa", "block", R"("host":"evil.test","port":80,"reason":"denied")") +
           log_line(62, "aa", "invented-later", R"("more":{"a":[1]})") + log_line(63, "aa", "end", R"("exit_code":77)");
}

Summary summary_of(std::string_view log, AuditFilter filter = {}, std::size_t piece_size = 65536) {
    Summary summary(std::move(filter));
    LogReader reader("log", [&summary](const AuditEntry& entry) { summary.add(entry); });
    for (std::size_t at = 0; at < log.size(); at += piece_size) reader.read(log.substr(at, piece_size));
    if (auto skipped = reader.finish()) summary.note(*skipped);
    return summary;
}

std::string hosts_text(const Summary& summary) {
    return aligned_text(host_table(summary.hosts()));
}

}  // namespace

TEST_CASE("a log adds up to one table, however it is cut into pieces") {
    const auto log = sample_log();
    for (std::size_t size = 1; size <= 150; ++size) {
        CHECK(hosts_text(summary_of(log, {}, size)) ==
              "Host              First seen (UTC)     Allowed  Blocked  Failed    Up     Down  Secrets  Why blocked\n"
              "evil.test:80      2027-01-15 08:01:01        0        1       0   0 B      0 B           denied\n"
              "api.test:443      2027-01-15 08:00:01        1        0       1  10 B  2.0 KiB  KEY\n"
              "[2001:db8::1]:22  2027-01-15 08:00:03        0        0       0   0 B      0 B\n");
    }
}

TEST_CASE("a filter keeps the command of a run that started before it") {
    const auto late = summary_of(sample_log(), {.since = log_began + std::chrono::seconds(60)});
    CHECK(late.total().outcomes == Outcomes{.failed = 1, .blocked = 1});
    REQUIRE(late.runs().size() == 1);
    CHECK(late.runs().front()->command.starts_with("sh -c"));
    CHECK(late.runs().front()->exit_code == 77);
    CHECK(summary_of(sample_log(), {.since = log_began + std::chrono::hours(1)}).runs().empty());
    CHECK(summary_of(sample_log(), {.run = "b"}).hosts().size() == 1);
    CHECK(summary_of(sample_log(), {.subject = "job"}).runs().size() == 1);
}

TEST_CASE("a host that was put on record and then blocked was not contacted") {
    const auto about = [](std::string_view event, std::string_view host) {
        return log_line(0, "aa", event, fmt::format(R"("host":"{}")", host));
    };
    const auto summary =
        summary_of(about("contact", "private") + about("block", "private") + about("contact", "partly") +
                   about("request", "partly") + about("block", "partly") + about("contact", "open"));
    CHECK(summary.runs().front()->contacted.names == std::vector<std::string>{"partly", "open"});
    CHECK(summary.runs().front()->blocked.names == std::vector<std::string>{"private", "partly"});
}

TEST_CASE("a log torn at any byte is read up to there, and says so") {
    const auto log = sample_log();
    for (std::size_t size = 1; size < log.size(); ++size) {
        const auto summary = summary_of(log.substr(0, size));
        const bool whole = log[size] == '\n' || log[size - 1] == '\n';
        CHECK(summary.notes() ==
              std::vector<std::string>(whole ? 0 : 1, "log: skipped the last line, which is torn (cut short)"));
    }
}

TEST_CASE("a log saved by an editor or a container runtime gives the clean result") {
    std::string saved = "\xef\xbb\xbf";
    const auto log = sample_log();
    for (const auto line : split_list(log, '\n')) {
        saved += fmt::format("{}{} \r\n\r\npostern: reloaded\r\n[pod/a] postern: said {}\n",
                             saved.size() % 2 ? "" : "[pod/a] ", line, line);
    }
    const auto summary = summary_of(saved);
    CHECK(hosts_text(summary) == hosts_text(summary_of(sample_log())));
    CHECK(summary.notes().empty());
}

TEST_CASE("damage costs only the damaged lines") {
    const auto summary =
        summary_of(std::string(limits::audit_line_bytes + 9, 'x') + "\n" + R"({"time":"20)" + sample_log());
    CHECK(summary.runs().front()->command.starts_with("sh -c"));
    CHECK(summary.notes() == std::vector<std::string>{"log: skipped 2 damaged lines, starting with line 1"});
}

TEST_CASE("another kind of file, or a later format, is refused") {
    CHECK_THROWS_WITH_AS(summary_of("allow: [a.test]\n"), doctest::Contains("not an audit log"), Error);
    CHECK_THROWS_WITH_AS(summary_of(log_line(0, "aa", "start", R"("version":2)")), doctest::Contains("log:1"), Error);
}

TEST_CASE("rows and bars are bounded, and still count everything") {
    Summary summary;
    const std::size_t count = limits::summary_rows + 10;
    for (std::size_t index = 0; index < count; ++index) {
        const auto name = std::to_string(index);
        summary.add({.time = log_began + std::chrono::minutes(index),
                     .run = name,
                     .event = "block",
                     .subject = name,
                     .host = name});
    }
    CHECK(summary.hosts().size() == limits::summary_rows + 1);
    CHECK(summary.hosts().front()->outcomes.blocked == 10);
    CHECK(summary.runs().size() <= limits::summary_rows);
    CHECK(summary.runs().back()->name == std::to_string(count - 1));
    CHECK(summary.notes().size() == 3);
    Outcomes in_bars;
    for (const auto& [time, outcomes] : summary.timeline().bars()) in_bars += outcomes;
    CHECK(in_bars.blocked == count);
    CHECK(summary.timeline().bars().size() <= limits::timeline_bars);
}

TEST_CASE("a long name widens no other row, and is cut between characters") {
    std::string name = "x";
    while (name.size() <= limits::summary_name_bytes) name += "é";
    const auto log =
        log_line(0, "aa", "block", R"("host":"a.test")") + log_line(0, "aa", "block", R"("host":")" + name + '"');
    const auto text = aligned_text(host_table(summary_of(log).hosts()));
    CHECK(text.starts_with("Host    First seen"));
    CHECK(text.find("é\n        20") != std::string::npos);
}

TEST_CASE("text from a log stays text in a terminal and on the page") {
    const auto summary = summary_of(sample_log());
    CHECK(aligned_text(run_table(summary.runs())).find('\x1b') == std::string::npos);
    const auto page = summary_page(summary);
    CHECK(page.find("<b>") == std::string::npos);
    CHECK(page.find("echo &#60;b&#62;") != std::string::npos);
}

}  // namespace postern::audit
