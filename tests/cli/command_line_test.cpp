#include "cli/command_line.hpp"

#include <doctest/doctest.h>

#include "base/error.hpp"
#include "cli/usage/completions.hpp"
#include "cli/usage/help.hpp"
#include "cli/usage/manual.hpp"

namespace postern::cli {
namespace {

using TypedWords = std::vector<std::string>;

struct SampleLine {
    SampleLine() {
        command.option("--allow", "RULE", "Let it through", rules);
        command.option("--allow-file", "FILE", "Read rules", file);
        command.flag("--quiet", ".starts like a request", quiet);
        command.action = [] { return 7; };
    }

    CommandLine line;
    Subcommand& command = line.add("try", "Try something");
    TypedWords rules;
    std::optional<std::string> file;
    bool quiet = false;
    TypedWords words;
};

}  // namespace

TEST_CASE_FIXTURE(SampleLine, "values arrive as they were typed") {
    command.positional("URL", "Where to", words);
    CHECK(line.run({"try", "[::1]", "--allow", "[a,b]", "--allow=GET,HEAD a=b", "--allow", "", "--quiet", "-", "--",
                    "--x"}) == 7);
    CHECK(rules == TypedWords{"[a,b]", "GET,HEAD a=b", ""});
    CHECK(words == TypedWords{"[::1]", "-", "--x"});
    CHECK(quiet);
    CHECK_FALSE(file);
}

TEST_CASE_FIXTURE(SampleLine, "nothing in the trailing command is taken for an option") {
    command.trailing_command = &words;
    line.run({"try", "--allow-file", "git", "git", "--quiet", "--", "--help"});
    CHECK(file == "git");
    CHECK(words == TypedWords{"git", "--quiet", "--", "--help"});
    CHECK_FALSE(quiet);
}

TEST_CASE_FIXTURE(SampleLine, "a usage error names its cause") {
    const auto refused = [&](const TypedWords& arguments, const char* cause) {
        CHECK_THROWS_WITH_AS(line.run(arguments), doctest::Contains(cause), Error);
    };
    refused({"tyr"}, "'tyr' is not a command");
    refused({"try", "--allo", "a"}, "unknown option --allo");
    refused({"try", "--token=private"}, "unknown option --token:");
    refused({"try", "--allow", "--quiet"}, "--allow needs a value (RULE)");
    refused({"try", "--allow=", "--quiet"}, "--allow needs a value (RULE)");
    refused({"try", "--allow-file", "a", "--allow-file", "b"}, "--allow-file may be given only once");
    refused({"try", "--quiet=false"}, "--quiet takes no value");
    refused({"try", "stray"}, "unexpected argument 'stray'");
    command.option("--keys", "DIR", "The keys", file).required = true;
    refused({"try"}, "--keys is required");
}

TEST_CASE_FIXTURE(SampleLine, "help, completions and the manual all come from the declarations") {
    line.add("internal", "Not for users").hidden = true;
    for (const auto& page : {help_page(command), bash_completion(line), zsh_completion(line), fish_completion(line)}) {
        CHECK(page.find("allow-file") != std::string::npos);
        CHECK(page.find("internal") == std::string::npos);
    }
    CHECK(manual_page(line).find(".B \\&\\-\\-quiet\n\\&.starts like a request\n") != std::string::npos);
}

TEST_CASE("a number is whole and within its range") {
    CHECK(parse_number("--port", "443", 1, 65535) == 443);
    for (const char* text : {"", "0", "65536", "-1", "4x", "99999999999999999999"}) {
        CHECK_THROWS_AS(parse_number("--port", text, 1, 65535), Error);
    }
}

}  // namespace postern::cli
