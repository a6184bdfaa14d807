#include <doctest/doctest.h>

#include "policy/describe.hpp"
#include "policy/saving.hpp"
#include "tests/policy/fixtures.hpp"

namespace postern::policy {
namespace {

std::string values_under(const Policy& policy, std::string_view key) {
    std::string text;
    for (const auto& setting : describe(policy)) {
        if (setting.key != key) continue;
        for (const auto& line : setting.values) text += (text.empty() ? "" : "|") + line.value;
    }
    return text;
}

}  // namespace

TEST_CASE("a file as people save it gives the clean file's result") {
    for (const auto* text :
         {"allow: [a.test, b.test]", "allow:\u00a0[a.test,\u00a0b.test]",
          "\ufeffallow:\r\n- ' A.Test. '\r\n-\r\n- ''\r\n- b.test\r\ndeny:\r\n",
          "# old Mac\rallow:\r  - a.test\r  - b.test\r", R"({"allow": ["a.test", "b.test"]})",
          "---\nversion: 1\nallow: [a.test, b.test,]\ndeny: ~\n---\n", "# caf\xe9\nallow: [a.test, b.test]"}) {
        CAPTURE(text);
        CHECK(values_under(policy_of({text}), "allow") == "a.test|b.test");
    }
    CHECK(policy_of({"", "# nothing", "allow:"}).allow.empty());
    CHECK(values_under(policy_of({"files: {hide: [~, ~/a/, b/../c, /d]}"}), "files.hide") ==
          "/home/user|/home/user/a|/home/user/project/c|/d");
}

TEST_CASE("a mistake in a file is named with its line") {
    for (const auto& [text, message] : std::initializer_list<std::pair<std::string, const char*>>{
             {"allow: []\ndenny: []", "1.yaml:2: unknown key 'denny'; did you mean 'deny'?"},
             {"files:\n  Hide: []", "1.yaml:2: unknown key 'Hide'; did you mean 'hide'?"},
             {"deny: [a.test]\n\ndeny: []", "1.yaml:3: the key 'deny' is repeated; it is on line 1"},
             {"allow:\n  - *.a.test\n", "1.yaml:2: YAML takes a value that starts with *"},
             {"allow:\n  - *\n", "1.yaml:2: YAML takes a value that starts with *"},
             {"allow:\n  - a.test\n  - b..test", "1.yaml:3: bad rule 'b..test'"},
             {"allow: [GET,HEAD a.test]", "put quotes round a rule that has a comma"},
             {"allow:\n  - a.test: 22", "1.yaml:2: expected a value"},
             {"allow:\n  - [2001:db8::1]:443", "IPv6"},
             {"allow:\n  - !a.test", "1.yaml:2: a value starts with !"},
             {"allow:\n\t- a.test", "tab"},
             {"reviewer: \"x\ndeny: [a.test]\n", "a quote is never closed"},
             {"allow: []\n---\ndeny: [a.test]", "1.yaml:3: the policy has ended"},
             {",", "the policy has ended"},
             {"allow: []\n\004deny: [a.test]", "1.yaml:2: there is a control character"},
             {"- a.test", "1.yaml:1: expected keys"},
             {"files:\n  hide:\n  - a\n    - b", "1.yaml:3: a value runs on"},
             {"files: {hide: [“.env”]}", "straight quotes"},
             {"```yaml\nallow: []\n```", "remove the lines with ```"},
             {"future: 1\nversion: 2", "1.yaml:2: this postern reads policies of version 1"},
             {"presets: [nmp]", "did you mean 'npm'?"},
             {"lock:\n  options:\nask: true", "1.yaml:2: expected true or false"},
             {"files: {hide: ['*/**/*.pem']}", "first wildcard"},
             {"files: {hide: ['*.{pem,key}']}", "braces"},
             {"files: {write: ['out*']}", "wildcard"},
             {"files: {hide: ['~/${USER}']}", "not expanded"},
             {"deny:\n  -a.test", "1.yaml:2: put a space after the dash"},
             {"files:\n  hide: .env, .env.local", "1.yaml:2: write several values"},
             {"files:\n  hide: |\n    a\n    b\n", "1.yaml:2:"},
             {"hide: [.env]", "belongs under files"},
             {"secrets: {K: a.test}", "Known here: from, hosts"},
             {"presets: [claude]", "did you mean 'claude-code'?"},
             {"files: {hide: [$HOME/x]}", "not expanded"},
             {"commands: {'git *': {}}", "no wildcard"},
             {"commands: {git: {lock: {}}}", "unknown key 'lock'"},
             {"secrets: {K: {}}", "nothing says where the secret K may go"},
             {"secrets: {K: {hosts: ['*']}}", "every host"},
             {"secrets: {K: {hosts: [a.test], in: [header]}}", "header:NAME"},
             {"secrets: {K: {hosts: [a.test], from: {env: A, file: b}}}", "exactly one"},
             {"secrets: {K: {hosts: [a.test], from: {command: gh auth}}}", "list of words"},
             {"secrets: {K: {hosts: [a.test], mask_file: b}}", "go together"},
             {"secrets: {K: {hosts: [a.test], refresh: 5}}", "with its unit"}}) {
        CAPTURE(text);
        CHECK_THROWS_WITH(policy_of({text}), doctest::Contains(message));
    }
}

TEST_CASE("nesting, aliases and long values are limited") {
    std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
    for (char level = '1'; level <= '9'; ++level) {
        bomb += std::string("a") + level + ": &a" + level + " [";
        for (int copy = 0; copy < 9; ++copy) bomb += std::string("*a") + static_cast<char>(level - 1) + ", ";
        bomb += "]\n";
    }
    CHECK_THROWS_WITH(policy_of({bomb}), doctest::Contains("aliases expand"));
    CHECK_THROWS_WITH(policy_of({"allow: &a [*a]"}), doctest::Contains("its own anchor"));
    CHECK_THROWS_WITH(policy_of({std::string(20, '[') + std::string(20, ']')}), doctest::Contains("nested"));
    CHECK_THROWS_WITH(policy_of({std::string(100000, '[')}), doctest::Contains("nested"));
    CHECK_THROWS_WITH(policy_of({"[" + std::string(5 << 20, '\n')}), doctest::Contains("a line or a [list]"));
    CHECK_THROWS_WITH(policy_of({std::string(5000, 'a')}), doctest::Contains("longer than"));
    CHECK(policy_of({"allow: &hosts [a.test]\nsecrets: {K: {hosts: *hosts}}"}).secrets.at(0).binds(to("a.test")));
}

TEST_CASE("hosts are added to a file in its own layout") {
    const std::vector hosts{to("b.test"), to("b.test:80"), to("c.test:22")};
    CHECK(with_additions("", "", {{}, hosts}) == "allow:\n  - b.test\n  - \"c.test:22\"\n");
    for (const auto& [before, after] : std::initializer_list<std::pair<std::string, std::string>>{
             {"", "allow:\n  - b.test\n"},
             {"# mine\nask: true", "# mine\nask: true\nallow:\n  - b.test\n"},
             {"allow:\r\n- a.test # why\r\nask: true\r\n", "allow:\r\n- a.test # why\r\n- b.test\r\nask: true\r\n"},
             {"allow: # none\nask: true\n", "allow: # none\n  - b.test\nask: true\n"},
             {"\ufeffallow: ~ # none\n", "\ufeffallow:  # none\n  - b.test\n"},
             {"allow: null", "allow: \n  - b.test\n"},
             {"allow: [a.test]\n", "allow: [\"b.test\", a.test]\n"},
             {"allow: 'a.test' # one\n", "allow: [a.test, \"b.test\"] # one\n"},
             {"{}\n", "{\"allow\": [\"b.test\"]}\n"},
             {"allow: ['*']", "allow: ['*']"}}) {
        CHECK(with_additions(before, "p.yaml", {{}, {hosts[0], hosts[1]}}) == after);
    }
    CHECK_THROWS_WITH(with_additions("allow: &h [a.test]\nsecrets: {K: {hosts: *h}}", "p.yaml", {{}, hosts}),
                      doctest::Contains("yourself"));
    CHECK_THROWS_WITH(with_additions("notes: 1", "p.yaml", {{}, hosts}), doctest::Contains("p.yaml:1"));
}

TEST_CASE("paths are added under files, in the file's own layout") {
    for (const auto& [before, after] : std::initializer_list<std::pair<std::string, std::string>>{
             {"", "files:\n  show:\n    - /b\n"},
             {"files: # none\nask: true\n", "files: # none\n  show:\n    - /b\nask: true\n"},
             {"files:\n    hide: [a]\n", "files:\n    show:\n      - /b\n    hide: [a]\n"},
             {"files:\n  show:\n  - /a\nask: true\n", "files:\n  show:\n  - /a\n  - /b\nask: true\n"},
             {"files: {hide: [a]}\n", "files: {\"show\": [\"/b\"], hide: [a]}\n"},
             {"{\"ask\": true}\n", "{\"files\": {\"show\": [\"/b\"]}, \"ask\": true}\n"},
             {"files: {show: /b/}", "files: {show: /b/}"}}) {
        CHECK(with_additions(before, "p.yaml", {.show = {"/b"}}) == after);
    }
    CHECK(can_be_saved("~/my notes"));
    for (const auto* path : {"/a*", "/a\nallow: b", "/a\"", "/${HOME}"}) CHECK_FALSE(can_be_saved(path));
}

}  // namespace postern::policy
