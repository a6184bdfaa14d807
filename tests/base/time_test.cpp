#include <doctest/doctest.h>

#include "base/duration.hpp"
#include "base/utc_time.hpp"

namespace postern {

TEST_CASE("a duration is numbers with units") {
    using std::chrono::seconds;
    CHECK(parse_duration("90s") == seconds(90));
    CHECK(parse_duration(" 1H 30m ") == seconds(5400));
    CHECK(parse_duration("1w1d") == seconds(8 * 86400));
    CHECK(parse_duration("0") == seconds(0));
    for (const auto* bad : {"", "10", "m", "-1s", "1.5h", "10ms", "1y", "4000000000w", "99999999999s"}) {
        CHECK_MESSAGE(!parse_duration(bad), bad);
    }
}

TEST_CASE("a time is read with any offset and written in UTC") {
    const auto utc = [](std::string_view text) { return time_text(parse_time(text).value()); };
    CHECK(utc("2027-01-02T08:10:11.123Z") == "2027-01-02T08:10:11Z");
    CHECK(utc("2027-01-01T00:30:00+01:00") == "2026-12-31T23:30:00Z");
    CHECK(utc("2027-01-02 08:10") == "2027-01-02T08:10:00Z");
    CHECK(utc("2028-02-29") == "2028-02-29T00:00:00Z");
    for (const auto* bad : {"", "2027-02-29", "2027-01-02T25:00", "2027-01-02T08:10:11Zx", "yesterday"}) {
        CHECK_MESSAGE(!parse_time(bad), bad);
    }
}

}  // namespace postern
