#include "audit/audit_log.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "audit/log_recorder.hpp"
#include "audit/report.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace postern::audit {
namespace {

struct LogInMemory {
    std::string written() const { return read_file(path, std::size_t{1} << 26); }
    auto line_count() const { return std::ranges::count(written(), '\n'); }

    Fd memory{::memfd_create("log", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    std::string path = "/proc/self/fd/" + std::to_string(memory.get());
    std::shared_ptr<AuditFile> file = AuditFile::open(path);
    policy::Destination api = *policy::Destination::parse("api.test:443");
    policy::Verdict allowed{.allowed = true, .rule = "api.test"};
};

}  // namespace

TEST_CASE_FIXTURE(LogInMemory, "a host's first line is written at once, and later ones in batches") {
    AuditLog log(file);
    int wakings = 0;
    log.on_waiting = [&] { ++wakings; };
    LogRecorder recorder(log, "job-7");
    for (int request = 0; request < 3; ++request) {
        REQUIRE(recorder.contacting({&api}, allowed));
        recorder.completed({&api, "GET", "/v1?code=hush", 200}, allowed);
    }
    CHECK(line_count() == 1);
    CHECK(wakings == 2);
    REQUIRE(log.flush());
    CHECK(line_count() == 4);
    CHECK(
        written().ends_with(R"("event":"request","subject":"job-7","decision":"allow","host":"api.test","port":443,)"
                            R"("rule":"api.test","method":"GET","path":"/v1","status":200,"bytes_up":0,"bytes_down":0})"
                            "\n"));
}

TEST_CASE_FIXTURE(LogInMemory, "after one failed write no host may be contacted, not even a known one") {
    AuditLog log(file);
    bool told = false;
    log.on_failure = [&] { told = true; };
    LogRecorder recorder(log);
    REQUIRE(recorder.contacting({&api}, allowed));
    REQUIRE(::fcntl(memory.get(), F_ADD_SEALS, F_SEAL_GROW) == 0);
    const auto cdn = *policy::Destination::parse("cdn.test:443");
    CHECK_FALSE(recorder.contacting({&cdn}, allowed));
    CHECK_FALSE(recorder.contacting({&api}, allowed));
    CHECK(told);
    CHECK(file->failure().starts_with("cannot write the audit log " + path));
}

TEST_CASE_FIXTURE(LogInMemory, "threads and processes that share a file never mix lines") {
    constexpr int lines_each = 2000;
    const auto write_lines = [&](const std::shared_ptr<AuditFile>& shared) {
        AuditLog log(shared);
        LogRecorder recorder(log);
        for (int line = 0; line < lines_each; ++line) recorder.completed({&api}, allowed);
    };
    const auto other = AuditFile::open(path);
    {
        const std::array writers{std::jthread(write_lines, file), std::jthread(write_lines, file),
                                 std::jthread(write_lines, other)};
    }
    const auto text = written();
    const auto lines = split_list(text, '\n');
    CHECK(lines.size() == 3 * lines_each);
    CHECK(std::ranges::all_of(lines, [&](std::string_view line) {
        return line.starts_with(R"({"time":)") && line.size() == lines.front().size();
    }));
}

TEST_CASE("a timestamp agrees with the C library's") {
    const auto by_library = [] {
        const auto now = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
        std::tm parts{};
        std::string text(32, '\0');
        text.resize(std::strftime(text.data(), text.size(), "%FT%T", ::gmtime_r(&now, &parts)));
        return text;
    };
    const auto before = by_library();
    const std::string stamp(Timestamp().now());
    CHECK(stamp >= before + ".000Z");
    CHECK(stamp <= by_library() + ".999Z");
    CHECK(stamp.size() == 24);
}

TEST_CASE("a report lists a bounded number of hosts and counts the rest") {
    Outcome outcome;
    for (std::size_t number = 0; number < limits::report_hosts + 5; ++number) {
        outcome.traffic.blocked.add({policy::Destination::parse("host" + std::to_string(number) + ".test:443")});
    }
    CHECK_FALSE(outcome.traffic.blocked.add({policy::Destination::parse("host0.test:443")}));
    CHECK(outcome.traffic.blocked.entries.size() == limits::report_hosts);
    const auto report = report_json(outcome);
    CHECK(report.find(R"({"host":"host0.test","port":443,"reason":"not-allowed","count":2,)") != std::string::npos);
    CHECK(report.find(R"("unlisted":5,)") != std::string::npos);
}

}  // namespace postern::audit
