#include "launcher/plan/git_config.hpp"

#include <doctest/doctest.h>

using namespace postern;

TEST_CASE("git's ways of writing one setting") {
    for (const std::string text :
         {"[core]\n\thooksPath = my hooks\n", "\xEF\xBB\xBF[CORE]\r\n HOOKSPATH=my hooks  \r\n",
          "[core] hooksPath = my hooks # why", "[core]\nbare\n; hooksPath = no\nhooksPath = \"my hooks\"",
          "[core]\nhooksPath = my \\\r\nhooks"}) {
        CAPTURE(text);
        CHECK(launcher::parse_git_config(text) == std::vector<launcher::GitSetting>{{"core.hookspath", "my hooks"}});
    }
}

TEST_CASE("subsections, quotes and escapes") {
    CHECK(launcher::parse_git_config(R"([includeIf "gitdir:a]\"b"] path = "a;b\"\\" c)") ==
          std::vector<launcher::GitSetting>{{"includeif.path", R"(a;b"\ c)"}});
    CHECK(launcher::parse_git_config("[broken\n[submodule.a]\npath=x").back() ==
          launcher::GitSetting{"submodule.path", "x"});
}
