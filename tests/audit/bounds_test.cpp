#include <doctest/doctest.h>
#include <fmt/core.h>

#include <numeric>
#include <random>

#include "audit/daily_logs.hpp"
#include "audit/log_recorder.hpp"
#include "audit/reading/log_reader.hpp"
#include "audit/reading/summary.hpp"
#include "base/files.hpp"
#include "tests/base/scratch_home.hpp"

namespace postern::audit {
namespace {

using TotalsByHost = std::map<std::string, std::tuple<Outcomes, std::uint64_t>>;

TotalsByHost totals_in_log(const std::filesystem::path& path) {
    Summary summary;
    LogReader reader("log", [&](const AuditEntry& entry) { summary.add(entry); });
    reader.read(read_file(path, std::size_t{1} << 26U));
    CHECK_FALSE(reader.finish());
    TotalsByHost totals;
    for (const auto* row : summary.hosts()) totals[row->host] = {row->outcomes, row->bytes_down};
    return totals;
}

TotalsByHost write_random_traffic(const std::shared_ptr<AuditFile>& file, std::size_t hosts) {
    AuditLog log(file);
    LogRecorder recorder(log);
    TotalsByHost expected;
    std::mt19937 random(7);
    const std::string path(300, 'x');
    for (int event = 0; event < 8000; ++event) {
        const auto destination = *policy::Destination::parse(fmt::format("h{}.test:443", random() % hosts));
        const Traffic traffic{.destination = &destination, .method = "GET", .path = path, .bytes_down = random() % 100};
        auto& [outcomes, bytes] = expected[destination.host.text()];
        bytes += traffic.bytes_down;
        const auto kind = random() % 3;
        if (kind == 0) recorder.completed(traffic, {.allowed = true});
        if (kind == 1) recorder.failed(traffic, {.allowed = true}, "no answer");
        if (kind == 2) recorder.blocked(traffic, {});
        outcomes += {.allowed = kind == 0, .failed = kind == 1, .blocked = kind == 2};
    }
    return expected;
}

}  // namespace

TEST_CASE_FIXTURE(ScratchHome, "a large log counts its traffic, and loses no host or total") {
    for (const std::size_t hosts : {5, 6000}) {
        const auto path = home / fmt::format("{}.jsonl", hosts);
        const auto file = AuditFile::open(path);
        file->limit_size(100'000, 10'000'000);
        const auto expected = write_random_traffic(file, hosts);
        CHECK(totals_in_log(path) == expected);
        CHECK(std::filesystem::file_size(path) < 200'000 + hosts * 300);
    }
}

TEST_CASE_FIXTURE(ScratchHome, "a log that reaches its limit fails") {
    const auto file = AuditFile::open(home / "log.jsonl");
    file->limit_size(1000, 100'000);
    write_random_traffic(file, 6000);
    CHECK_FALSE(file->sound());
    CHECK(file->failure().ends_with("which is the limit"));
    CHECK(std::filesystem::file_size(home / "log.jsonl") < 200'000);
}

TEST_CASE_FIXTURE(ScratchHome, "the oldest logs of a large folder are condensed, and keep their totals and age") {
    const auto old = home / "2020-01-01.jsonl";
    const auto recent = home / "2020-01-02.jsonl";
    const auto expected = write_random_traffic(AuditFile::open(old), 5);
    std::filesystem::copy_file(old, recent);
    const auto size = std::filesystem::file_size(old);
    const auto changed = std::filesystem::last_write_time(old);

    condense_oldest_logs(home, size * 3 / 2);
    const auto condensed = home / "2020-01-01.counted.jsonl";
    CHECK_FALSE(std::filesystem::exists(old));
    CHECK(totals_in_log(condensed) == expected);
    CHECK(std::filesystem::file_size(condensed) < size / 20);
    CHECK(std::filesystem::last_write_time(condensed) == changed);
    CHECK(std::filesystem::file_size(recent) == size);
}

TEST_CASE("counts are written at growing intervals, and a quiet host gets lines again") {
    using namespace std::chrono_literals;
    std::vector<std::uint64_t> written;
    Repeats repeats([&](std::string_view /*event*/, const Repeats::Count& count) { written.push_back(count.count); });
    auto now = Repeats::Clock::now();
    for (int second = 0; second < 3600; ++second, now += 1s) {
        CHECK((repeats.count_for({"block"}, 2, now) == nullptr) == (second < 2));
        repeats.write_due(now);
    }
    now += limits::audit_repeats_forgotten;
    CHECK_FALSE(repeats.write_due(now));
    CHECK(written.size() < 20);
    CHECK(std::accumulate(written.begin(), written.end(), std::uint64_t{2}) == 3600);
    CHECK(repeats.count_for({"block"}, 2, now) == nullptr);
}

}  // namespace postern::audit
