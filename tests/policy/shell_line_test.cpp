#include <boost/algorithm/string/replace.hpp>
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/files.hpp"
#include "base/process/inner_programs.hpp"
#include "base/process/outside_program.hpp"
#include "base/text.hpp"
#include "policy/shell/code_variables.hpp"
#include "policy/shell/entry_match.hpp"
#include "policy/shell/line_parts.hpp"
#include "tests/base/scratch_home.hpp"

namespace postern::policy {
namespace {

SplitCommand split_for(const std::string& line, const EntryKey& key, const std::string& shell = "bash") {
    return split_command(std::vector<std::string>{shell, "-c", line}, [&](auto command) {
        return command_starts_with(command, key, [](const std::string& /*word*/) { return true; });
    });
}

// Lines that use the program `show` as a command, and as text that only looks like one.
class LineMaker {
public:
    std::string list(int depth) {
        auto text = command(depth);
        while (pick(2) == 0)
            text += one_of({"; ", " && ", " || ", "\n", " # it's show;\n", " | cat; ", " &&\n"}) + command(depth);
        return text;
    }

private:
    std::size_t pick(std::size_t count) { return random_() % count; }
    std::string one_of(std::initializer_list<const char*> texts) { return std::data(texts)[pick(texts.size())]; }

    std::string word(int depth) {
        if (depth > 0 && pick(8) == 0) return "\"$(" + one_of({" ", "\n"}) + list(depth - 1) + ")\"";
        return one_of({"a",           "show",         "'b; show c'", "\"d $V\"",
                       "$V",          "$?",           "\"$?\"",      "${V:-x; show y}",
                       "${#V}",       "\\;",          "e\\ show",    "*.txt",
                       "f?g",         "{1,2}",        "~/h",         "a#b",
                       "$((1 << 2))", "`echo show`",  "''",          R"("\"; show")",
                       "$'i\\tj'",    "k\\\nl",       "2>&1",        "\"$@\"",
                       "$NONE",       "--x=$V",       "}",           "done",
                       "esac",        "\"${V%% *}\"", "m=n"});
    }

    std::string simple(int depth) {
        auto text = one_of({"", "", "", "A=1 ", "2>&1 ", "timeout 60 ", "env B=2 ", "command ", "! "}) +
                    one_of({"show", "show", "'show'", "sh\\ow", "echo", "false"});
        for (auto count = pick(4); count > 0; --count) text += ' ' + word(depth);
        return text;
    }

    std::string command(int depth) {
        if (depth == 0 || pick(2) == 0) return simple(depth);
        auto text =
            one_of({"( @ )", "{ @; }", "if @; then @; else @; fi", "for i in 1 show; do @; done",
                    "case show in show|x) @;; (*) @;; esac", "{ cat <<E; @; }\nshow $V\nE\ntrue", "V=$( @ )",
                    "cat <<-'E'\n\tshow $(\n\tE\ntrue", "f() { @; }; f", "show() { echo mine; }; @; unset -f show",
                    "[[ a == b || show =~ (s|h) ]] && @", "eval 'show e | cat'", "sh -c 'show s && show t'",
                    "echo 1 | while IFS= read -r x; do @; done", "cat <( @ )", "x=(show a); @", "(( 1 < 2 )) && @"});
        for (auto at = text.find('@'); at != std::string::npos; at = text.find('@', at)) {
            const auto inner = list(depth - 1);
            text.replace(at, 1, inner);
            at += inner.size();
        }
        return text;
    }

    std::mt19937 random_{16};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same lines each time
};

}  // namespace

TEST_CASE("a split line does what the shell would have done, and asks only for its parts") {
    const ScratchHome scratch;
    const auto log = scratch.home / "asked";
    scratch.write("bin/show", "#!/bin/sh\nprintf '[%s]' \"$A$B\" \"$@\"; echo; exit $(($# % 2))");
    scratch.write("project/one.txt", "");
    const auto part = scratch.write(
        "part", fmt::format("#!/bin/sh\nprintf '%s\\037' \"$@\" '\036' >> {}; exec \"$@\"", log.native()));
    const auto run = [&](const std::string& shell, const std::string& line) {
        const auto start = fmt::format("cd {}; PATH={}/bin:$PATH\n", scratch.work.native(), scratch.home.native());
        const OutsideProgram program({shell, "-c", start + line}, scratch.places(),
                                     {{"PATH", "/usr/bin:/bin"}, {"V", "v w"}, {"HOME", "/h"}});
        const auto outcome = program.run({.keep_errors = true});
        return fmt::format("{}exit {}", outcome.output, outcome.ending.code);
    };
    LineMaker maker;
    std::size_t asked = 0;
    for (int round = 0; round < 150; ++round) {
        const auto line = maker.list(2);
        const std::string shell = round % 3 == 0 ? "sh" : "bash";
        const auto split = split_for(line, {"show"}, shell);
        CAPTURE(line);
        CAPTURE(shell);
        scratch.write("asked", "");
        CHECK(run(shell, boost::replace_all_copy(split.command.back(), inner_program::part, part.native())) ==
              run(shell, line));
        std::vector<std::string> words(1);
        for (const char letter : read_file(log, 1U << 20U)) {
            if (letter != '\037') {
                words.back() += letter;
            } else if (words.back() != "\036") {
                words.emplace_back();
            } else {
                words.pop_back();
                CHECK(std::ranges::any_of(split.parts, [&](const LinePart& one) { return one.admits(words); }));
                words = {""};
                ++asked;
            }
        }
    }
    CHECK(asked > 100);
}

TEST_CASE("the lines that models write have their parts") {
    for (const auto* line :
         {"cd app && git fetch 2>&1 | tail -5", "CI=1 git fetch", "true; git -C \"$sub\" --no-pager fetch",
          "timeout -k 5 60 git fetch; ls", "cat > x <<'E'\ngit fetch\nE\ngit fetch", "x=$(git fetch)",
          "source ~/.profile && eval 'ls; git fetch' </dev/null",
          "git commit -m \"$(cat <<'E'\nit's (git fetch\nE\n)\" && git fetch",
          "postern run --request a.test -- git fetch"}) {
        CAPTURE(line);
        CHECK(split_for(line, {"git", "fetch"}).parts.size() == 1);
    }
}

TEST_CASE("a line that cannot be read safely stays as it is") {
    for (const std::string& line : std::vector<std::string>{
             "alias git=x\ngit fetch", "IFS=/; git fetch", "git fetch 'a", "cat <<E\ngit fetch",
             R"(echo $'\''; git fetch)", R"(echo "${x:-'}"; git fetch; echo "'}")", "ls @(a|b); git fetch",
             "f() { git fetch; }; f", "git -c a=b fetch; ls", "echo `git fetch`", "cat <<E\nE\\\n\ngit fetch\nE",
             std::string(100000, '(') + "git fetch"}) {
        CAPTURE(line.substr(0, 60));
        const auto split = split_for(line, {"git", "fetch"});
        CHECK(split.parts.empty());
        CHECK(split.command.back() == line);
    }
}

TEST_CASE("a part admits only what its words can become") {
    const auto admits = [](const std::string& line, const std::vector<std::string>& command) {
        return split_for(line + "; true", {"curl"}).parts.at(0).admits(command);
    };
    CHECK(admits("curl \"https://a/$x\"", {"curl", "https://a/b c"}));
    CHECK(admits("curl $x -s", {"curl", "-s"}));
    CHECK_FALSE(admits("curl https://a/b", {"curl", "https://a/c"}));
    CHECK_FALSE(admits("curl \"https://a/$x\"", {"curl", "https://a/b", "-T", "file"}));
    CHECK_FALSE(admits("curl https://a/b?c", {"curl", "https://a/b?c", "https://b/"}));
}

TEST_CASE("variables that load code are told from those that do not") {
    const auto loads = [](const char* name, const char* before, const char* after) {
        return change_loads_code(name, before, after,
                                 [](std::string_view folder) { return !folder.starts_with("/usr"); });
    };
    for (const auto* name : {"LD_PRELOAD", "PATH", "GIT_SSH_COMMAND", "NODE_OPTIONS", "PYTHONPATH", "BASH_ENV", "HOME",
                             "npm_config_script_shell", "BASH_FUNC_git%%", "GIT_CONFIG_COUNT"})
        CHECK_MESSAGE(loads(name, "", "/tmp/x"), name);
    for (const auto* name : {"CI", "NODE_ENV", "DB_PATH", "SRC", "GIT_AUTHOR_NAME", "ENV"})
        CHECK_MESSAGE(!loads(name, "", "/tmp/x"), name);
    CHECK_FALSE(loads("PATH", "/tmp/bin:/usr/bin", "/usr/local/bin:/tmp/bin:/usr/bin"));
    CHECK(loads("PATH", "/usr/bin", "/usr/bin:"));
    CHECK_FALSE(loads("GIT_PAGER", "", "cat"));
    CHECK_FALSE(loads("NODE_OPTIONS", "", "--max-old-space-size=4096"));
}

}  // namespace postern::policy
