#include "base/text.hpp"

#include <doctest/doctest.h>

namespace postern {

TEST_CASE("printable keeps text and escapes whatever could steer a terminal") {
    CHECK(printable("bücher.test") == "bücher.test");
    CHECK(printable("a\x1b[2J\r\n") == "a\\x1b[2J\\x0d\\x0a");
    CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");
    CHECK(printable("cut \xe2\x82") == "cut \\xe2\\x82");
}

TEST_CASE("split_list trims its parts and drops the empty ones") {
    CHECK(split_list(" a, b ,,c,") == std::vector<std::string_view>{"a", "b", "c"});
    CHECK(split_list("").empty());
}

}  // namespace postern
