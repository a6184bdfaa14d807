#include "base/json_writer.hpp"

#include <doctest/doctest.h>

#include <vector>

namespace postern {

TEST_CASE("any bytes make a JSON string on one line") {
    const auto written = [](std::string_view value) {
        std::string output;
        JsonObject(output).text("k", value).close();
        return output;
    };
    CHECK(written("") == R"({"k":""})");
    CHECK(written("a\"b\\c\n\x1b\x7f") == R"({"k":"a\"b\\c\n\u001b\u007f"})");
    CHECK(written(std::string_view("\0", 1)) == R"({"k":"\u0000"})");
    CHECK(written("bücher €") == R"({"k":"bücher €"})");
    CHECK(written("\xff\"\xe2\x82") == R"({"k":"\\xff\"\\xe2\\x82"})");
}

TEST_CASE("members and lists are separated whatever they hold") {
    std::string output;
    const std::vector<std::string> words{"[", "{"};
    JsonObject(output)
        .texts("none", {})
        .texts("words", words)
        .text_if_any("absent", "")
        .objects("list", words, [](JsonObject& object, const std::string& word) { object.text("word", word); })
        .number("most", UINT64_MAX)
        .boolean("no", false)
        .null("nothing")
        .close();
    CHECK(output == R"({"none":[],"words":["[","{"],"list":[{"word":"["},{"word":"{"}],)"
                    R"("most":18446744073709551615,"no":false,"nothing":null})");
}

}  // namespace postern
