#include "base/git_config.hpp"

#include <doctest/doctest.h>

using namespace postern;

TEST_CASE("git's ways of writing one setting") {
    for (const std::string text :
         {"[core]\n\thooksPath = my hooks\n", "\xEF\xBB\xBF[CORE]\r\n HOOKSPATH=my hooks  \r\n",
          "[core] hooksPath = my hooks # why", "[core]\n; hooksPath = no\nhooksPath = \"my hooks\"",
          "[core]\nhooksPath = my \\\r\nhooks"}) {
        CAPTURE(text);
        const GitConfig config(text);
        CHECK(config.valid);
        REQUIRE(config.settings.size() == 1);
        CHECK(config.settings[0].name == "core.hookspath");
        CHECK(config.settings[0].value == "my hooks");
    }
}

TEST_CASE("subsections, quotes and escapes") {
    const auto setting = parse_git_config(R"([includeIf "gitdir:A]\"b"] Path = "a;b\"\\" c)").at(0);
    CHECK(setting.name == "includeif.path");
    CHECK(setting.subsection == R"(gitdir:A]"b)");
    CHECK(setting.key == R"(includeif.gitdir:A]"b.Path)");
    CHECK(setting.value == R"(a;b"\ c)");
    CHECK(parse_git_config("[Submodule.A]\npath=x").at(0).key == "submodule.a.path");
    CHECK(parse_git_config("[core]\nbare").at(0).value == "true");
}

TEST_CASE("a line that git would refuse is passed over, and noted") {
    for (const std::string line : {"[broken", "[a \"b\" ]", "[]", "1a = b", "a b", "a = \"b", "a = \\q"}) {
        CAPTURE(line);
        const GitConfig config("[x]\n" + line + "\n[core]\nbare = false");
        CHECK_FALSE(config.valid);
        REQUIRE(config.settings.size() == 1);
        CHECK(config.settings[0].name == "core.bare");
    }
}
