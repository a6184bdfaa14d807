#include <doctest/doctest.h>

#include <algorithm>

#include "policy/shell/entry_match.hpp"
#include "tests/policy/fixtures.hpp"

namespace postern::policy {

TEST_CASE("lists add up, and the highest single value wins") {
    const auto policy = policy_of({"allow: [a.test]\nfiles: {mode: full-access}\nreviewer: review\nforward_ports: [80]",
                                   "allow: [b.test]\nfiles: {mode: read-only}\nask: true", "forward_ports: [80]"});
    CHECK(policy.allow.size() == 2);
    CHECK(policy.files.mode.value == FileMode::read_only);
    CHECK(policy.files.mode.source.text == "2.yaml:2");
    CHECK(policy.ask.value);
    CHECK_FALSE(policy.reviewer.value);
    CHECK(policy.forward_ports.size() == 1);
}

TEST_CASE("a lock bounds the layers above it, and not its own") {
    const auto* lock = "allow: [own.test]\nlock: {allow_within: ['*.a.test'], modes: [workspace-write]}";
    CHECK(policy_of({lock, "allow: [x.a.test]\nfiles: {mode: read-only, write: [~/.kube]}"}).allow.size() == 2);
    CHECK_FALSE(policy_of({lock}).locks.at(0).unconfined);
    for (const auto* higher : {"allow: [b.test]", "allow: ['x.a.test:22']", "presets: [pypi]", "forward_ports: [3128]",
                               "commands: {git: {allow: [b.test]}}", "files: {mode: full-access}",
                               "files: {write: [/]}", "lock: {allow_within: ['*']}\nallow: [b.test]"}) {
        CAPTURE(higher);
        CHECK_THROWS_WITH(policy_of({lock, higher}), doctest::Contains("beyond the lock at 1.yaml:2"));
    }
    CHECK_THROWS(policy_of({"lock: {allow_within: }", "allow: [a.test]"}));
    CHECK(policy_of({"lock: {modes: [read-only]}"}).files.mode.value == FileMode::read_only);
}

TEST_CASE("a higher layer narrows a secret's hosts and never widens them") {
    const auto* lower = "secrets: {K: {hosts: ['*.a.test'], exclusive: true}}";
    const auto narrowed = policy_of({lower, "secrets: {K: {hosts: [x.a.test]}}"}).secrets.at(0);
    CHECK(narrowed.binds(to("x.a.test:8443")));
    CHECK_FALSE(narrowed.binds(to("y.a.test")));
    CHECK(narrowed.exclusive);
    for (const auto* higher : {"secrets: {K: {hosts: [b.test]}}", "secrets: {L: {from: {env: K}, hosts: [b.test]}}",
                               "secrets: {K: {from: {env: M}}, L: {from: {env: K}, hosts: [b.test]}}"}) {
        CAPTURE(higher);
        CHECK_THROWS_WITH(policy_of({lower, higher}), doctest::Contains("cannot go to b.test, since 1.yaml:1 binds"));
    }
}

TEST_CASE("another command's secret is withheld, and its hosts are bound") {
    const auto* lower =
        "commands: {git: {secrets: {G: {hosts: [g.test]}}}, gh: {secrets: {G: {hosts: [h.test]}}},"
        " curl: {secrets: {K: {hosts: [a.test], from: {file: ~/tok}}}}, npm: {presets: [npm], secrets: {NPM_TOKEN: }}}";
    const auto policy = policy_of({lower});
    CHECK(policy.secrets.size() == 1);
    CHECK(values_of(policy.withheld_secrets) ==
          std::vector<SecretOrigin>{FromFile{"/home/user/tok"}, FromVariable{"NPM_TOKEN"}});
    CHECK(policy_of({lower, "secrets: {K: {hosts: [a.test]}}"}).secrets.size() == 2);
    for (const auto* higher :
         {"secrets: {K: {hosts: [b.test]}}", "secrets: {L: {from: {file: ~/tok}, hosts: [b.test]}}",
          "secrets: {L: {mask_file: ~/tok, pattern: '(x)', hosts: [b.test]}}",
          "secrets: {NPM_TOKEN: {hosts: [b.test]}}"}) {
        CAPTURE(higher);
        CHECK_THROWS_WITH(policy_of({lower, higher}), doctest::Contains("cannot go to b.test, since 1.yaml:1 binds"));
    }
    CHECK_THROWS_WITH(policy_of({lower, "secrets: {L: {mask_file: ~/tok, pattern: '(x)', hosts: [a.test]}}"}),
                      doctest::Contains("would show the secret"));
}

TEST_CASE("allow_private opens no host beyond a lock") {
    const auto judge =
        make_judge(policy_of({"lock: {allow_within: [a.test]}", "allow: [a.test]\nallow_private: [10.0.0.0/8]"}));
    CHECK(judge->judge_address(to("a.test"), ip("10.0.0.1"), {}).allowed);
    for (const auto* other : {"10.0.0.1", "b.test"}) {
        const auto verdict = judge->judge_connection(to(other));
        CHECK_FALSE(verdict.allowed);
        CHECK_FALSE(verdict.approvable);
    }
}

TEST_CASE("hosts that a lower layer took from a preset are bound too") {
    const auto* lower = "presets: [npm]\nsecrets: {NPM_TOKEN: }";
    CHECK_THROWS_WITH(policy_of({lower, "secrets: {NPM_TOKEN: {hosts: [b.test]}}"}),
                      doctest::Contains("cannot go to b.test"));
    CHECK(policy_of({lower, "secrets: {NPM_TOKEN: }"}).secrets.at(0).binds(to("mirror.test")));
    CHECK(policy_of({"presets: [npm]", "secrets: {NPM_TOKEN: {hosts: [b.test]}}"}).secrets.at(0).binds(to("b.test")));
}

TEST_CASE("a command's entry applies only if the command is that one alone") {
    const std::vector<std::string> words{"git", "fetch"};
    const auto matches = [&](const std::vector<std::string>& command) {
        return command_starts_with(as_shell_words(command), words,
                                   [](const std::string& word) { return !word.starts_with("./"); });
    };
    CHECK(matches({"/usr/bin/git", "fetch", "origin"}));
    CHECK(matches({"bash", "-lc", "exec git 'fet'ch \"$REMOTE\" ${X} 'a;b' a\\;b >log 2>&1\n"}));
    CHECK(matches({"bash", "--noprofile", "--norc", "-eo", "pipefail", "+x", "-c", "--", "git fetch;"}));
    CHECK(matches({"bash", "-e", "-o", "pipefail", "-c", "# first\ngit fetch ; # it's; fine\n\n"}));
    CHECK_FALSE(matches({"bash", "-o", "keyword", "-c", "git fetch PATH=."}));
    CHECK_FALSE(matches({"bash", "--", "-c", "git fetch"}));
    CHECK_FALSE(matches({"git"}));
    CHECK_FALSE(matches({"git", "fetcher"}));
    CHECK_FALSE(matches({"./git", "fetch"}));
    CHECK_FALSE(matches({"./sh", "-c", "git fetch"}));
    CHECK_FALSE(matches({"sh", "git fetch"}));
    CHECK_FALSE(matches({"bash", "--rcfile", "x", "-ic", "git fetch"}));
    for (const auto* line :
         {"git fetch; x",          "git fetch;;",       "git fetch; #\nx", "git fetch # \\\nx",    "git fetch a#;x",
          "git fetch ''#;x",       "git fetch && x",    "git fetch | x",   "git fetch & x",        "git fetch\nx",
          "git fetch $(x)",        "git fetch \"`x`\"", "git fetch <(x)",  "git fetch ${a:-$(x)}", "git fetch $[x]",
          "PATH=. git fetch",      "A=/git fetch",      "./git fetch",     "git fetch$X",          "git fetch #'\nx\n'",
          "git fetch $'\\''; x '", "git fetch '"}) {
        CAPTURE(line);
        CHECK_FALSE(matches({"sh", "-c", line}));
    }
}

TEST_CASE("every preset loads, and none allows what it also denies") {
    REQUIRE_FALSE(preset_names().empty());
    for (const auto name : preset_names()) {
        CAPTURE(name);
        CHECK_FALSE(load_preset(name, preset_context()).about.empty());
        const auto policy = policy_of({"presets: " + std::string(name)});
        const auto judge = make_judge(policy);
        REQUIRE_FALSE(policy.allow.empty());
        for (const auto& rule : policy.allow) {
            const auto port = rule.hosts.ports.number ? rule.hosts.ports.number : 443;
            auto host = rule.hosts.text(Purpose::allow).substr(0, rule.hosts.text(Purpose::allow).find(':'));
            std::ranges::replace(host, '*', 'x');
            CHECK(judge->judge_connection(to(host + ':' + std::to_string(port))).allowed);
        }
    }
}

TEST_CASE("registry presets download and do not publish") {
    const auto judge = judge_of("presets: [npm, pypi, cargo, go, maven, huggingface]");
    const auto allows = [&](const char* method, const char* host, const char* target) {
        return judge->judge_request(to(host), method, target).allowed;
    };
    CHECK(allows("GET", "mirror.test", "/npm/@scope%2fname"));
    CHECK(allows("GET", "scoped.test:8443", "/name"));
    CHECK(allows("POST", "mirror.test", "/npm/-/npm/v1/security/advisories/bulk"));
    CHECK(allows("GET", "pypi.org", "/simple/pip/"));
    CHECK_FALSE(allows("PUT", "mirror.test", "/npm/name"));
    CHECK_FALSE(allows("POST", "mirror.test", "/npm/-/npm/v1/security/../tokens"));
    CHECK_FALSE(allows("POST", "pypi.org", "/legacy/"));
    CHECK_FALSE(allows("PUT", "crates.io", "/api/v1/crates/new"));
    CHECK_FALSE(allows("GET", "storage.googleapis.com", "/another-bucket/x"));
    CHECK_FALSE(allows("PUT", "repo1.maven.org", "/maven2/x"));
    CHECK_FALSE(allows("POST", "huggingface.co", "/api/models/a/b/commit/main"));
}

TEST_CASE("a secret without hosts takes them from a preset") {
    const auto secret = policy_of({"secrets: {NPM_TOKEN: }", "presets: [npm]"}).secrets.at(0);
    CHECK(secret.binds(to("mirror.test")));
    CHECK_FALSE(secret.binds(to("scoped.test:8443")));
    const auto elsewhere = policy_of({"presets: [github]\nsecrets: {GH_TOKEN: {hosts: [git.test]}}"}).secrets.at(0);
    CHECK_FALSE(elsewhere.binds(to("github.com")));
    CHECK(std::holds_alternative<FromVariable>(elsewhere.from));
}

}  // namespace postern::policy
