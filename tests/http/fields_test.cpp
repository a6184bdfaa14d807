#include "proxy/http/fields.hpp"

#include <doctest/doctest.h>

namespace postern::http {

TEST_CASE("fields keep their order and case, and are found without regard to case") {
    Fields fields;
    fields.add("X-One", "1");
    fields.add("x-two", "2");
    fields.add("X-ONE", "3");
    CHECK(fields.find("x-one") == "1");
    CHECK(!fields.find("x-three"));

    fields.set_value(1, "a longer value");
    fields.remove("x-oNe");
    REQUIRE(fields.size() == 1);
    CHECK(fields[0].name == "x-two");
    CHECK(fields[0].value == "a longer value");
}

}  // namespace postern::http
