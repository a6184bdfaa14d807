#include "gateway/grants/login.hpp"

#include <doctest/doctest.h>

namespace postern::gateway {

TEST_CASE("a login carries placeholders in its user name, which may also be any other") {
    const GatewayLogin sent{"a.b.c", {"12:ab/\"cd=", "sk-Zq81"}};
    CHECK(GatewayLogin::parse(sent.text()).placeholders == sent.placeholders);
    CHECK(GatewayLogin::parse(sent.text()).token == sent.token);
    for (const auto* text : {"a.b.c", ":a.b.c", "me:a.b.c", "grant:a.b.c", "grant.!.:a.b.c"}) {
        CHECK(GatewayLogin::parse(text).token == "a.b.c");
        CHECK(GatewayLogin::parse(text).placeholders.empty());
    }
}

}  // namespace postern::gateway
