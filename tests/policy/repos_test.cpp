#include <doctest/doctest.h>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/repos/graphql.hpp"
#include "policy/repos/push_commands.hpp"
#include "policy/repos/repo_judge.hpp"
#include "tests/policy/fixtures.hpp"

namespace postern::policy {
namespace {

// `request` is METHOD HOST/PATH. The host puts every id in acme/shop, unless the id has "other" in it.
RepoRuling repo_ruling_on(const Judge& judge, std::string_view request, std::string_view body = {}) {
    const auto url = request.substr(request.find(' ') + 1);
    RepoRequest known{to(url.substr(0, url.find('/'))), request.substr(0, request.find(' ')), url.substr(url.find('/')),
                      !body.empty(), body};
    for (;;) {
        auto ruling = judge.repos()->judge(known);
        if (ruling.step != RepoRuling::Step::look_up) return ruling;
        const auto* name = ruling.lookup.body.find("other") == std::string::npos ? "Acme/Shop" : "acme/other";
        known.answers[ruling.lookup] = {200, fmt::format(R"({{"data": {{"node": {{"nameWithOwner": "{}"}}}}}})", name)};
    }
}

bool repo_passes(const Judge& judge, std::string_view request, std::string_view body = {}) {
    return repo_ruling_on(judge, request, body).step == RepoRuling::Step::pass;
}

std::string graphql_body(std::string_view document, std::string_view variables = "{}") {
    return fmt::format(R"({{"query": "{}", "variables": {}}})", document, variables);
}

std::string push_of(std::string_view line) {
    return fmt::format("{:04x}{:040} {:040} {}0000", line.size() + 86, 0, 1, line);
}

TEST_CASE("a repository is written in any of the ways that people do") {
    for (const auto& [text, spelling] : std::initializer_list<std::pair<const char*, const char*>>{
             {" Acme/Shop.git ", "acme/shop"},
             {"acme/shop.js:agent/*, refs/heads/Fix,refs/tags/v*", "acme/shop.js:agent/*,Fix,refs/tags/v*"},
             {"acme/*", "acme/*"},
             {"*:release-1.*", "*:release-1.*"},
             {"acme/shop:me@work", "acme/shop:me@work"},
             {"https://me:pw@GitHub.com/acme/shop/", "github.com/acme/shop"},
             {"git@gitlab.com:my.group/sub/shop.git:main", "gitlab.com/my.group/sub/shop:main"},
             {"git.corp.test:8443/acme/shop", "git.corp.test/acme/shop"}}) {
        CHECK(RepoRule::parse(text, {}).text == spelling);
        CHECK(RepoRule::parse(spelling, {}).text == spelling);
    }
    for (const auto* text : {"shop", "", "a/b,c/d", "a/b*", "*/b", "a/../b", "a//b", "a/b:", "a/b:x?", "a/b:[x]"}) {
        CHECK_THROWS_WITH(RepoRule::parse(text, {}), doctest::Contains("bad repository"));
    }
}

TEST_CASE("a write must be listed, and lie below an allowed repository however its path is read") {
    const auto judge = judge_of("presets: [github, gitlab]\nrepos: [acme/shop]");
    for (const auto* request :
         {"GET api.github.com/repos/a/b/../c", "POST api.github.com/repos/ACME/shop/issues",
          "POST api.github.com/markdown", "DELETE api.github.com/repos/acme/shop/issues/1/labels/kind%2Fbug",
          "POST github.com/a/b.git/git-upload-pack", "POST gist.github.com/1f.git/git-upload-pack",
          "POST uploads.github.com/repos/acme/shop/releases/1/assets?name=a",
          "POST gitlab.com/a/b/c.git/git-upload-pack",
          "PUT gitlab.com/api/v4/projects/acme%2fshop/repository/files/a%2Fb",
          "GET productionresultssa0.blob.core.windows.net/a", "GET productionresultssa199.blob.core.windows.net/a"}) {
        CHECK_MESSAGE(repo_passes(*judge, request), std::string(request));
    }
    for (const auto* request : {"POST api.github.com/repos/acme/shop/issues/../keys",
                                "POST api.github.com/repos/acme/shop/issues/%2e%2e/keys",
                                "PUT api.github.com/repos/acme/shop/contents/..%2Fcollaborators/x",
                                "POST api.github.com/repos/acme%2Fother/shop/issues",
                                "POST api.github.com//repos/acme/shop/issues",
                                "POST api.github.com/repos/acme/shop;x/issues",
                                "post api.github.com/repos/acme/shop/issues",
                                "POST api.github.com/repos/acme/shop/issues?%5fmethod=DELETE",
                                "PATCH api.github.com/repos/acme/shop/",
                                "POST api.github.com/graphql/",
                                "GET api.github.com/graphql?query=x",
                                "POST github.com/acme/shop/settings/keys",
                                "POST github.com/login/device/code",
                                "POST gist.github.com/1f.git/git-receive-pack",
                                "POST github.com/acme/shop.wiki.git/git-receive-pack",
                                "POST github.com/acme/shop/../other/git-receive-pack",
                                "POST github.com/acme/shop.git/info/lfs/../../../other.git/git-receive-pack",
                                "POST raw.githubusercontent.com/acme/shop",
                                "POST gitlab.com/acme/shop/sub.git/git-receive-pack",
                                "POST gitlab.com/api/v4/groups/1/git-upload-pack",
                                "POST gitlab.com/a/b/-/wikis/git-upload-pack",
                                "POST gitlab.com/api/v4/projects/acme%2Fshop/fork",
                                "POST gitlab.com/api/v4/projects/a%2Fb/repository/files/git-upload-pack",
                                "POST gitlab.com/api/v4/projects/acme%252Fshop/issues",
                                "GET productionresultssa.blob.core.windows.net/a",
                                "GET productionresultssa07.blob.core.windows.net/a",
                                "GET productionresultssa20.blob.core.windows.net/a",
                                "GET productionresultssaevil.blob.core.windows.net/a"}) {
        CHECK_MESSAGE(!repo_passes(*judge, request), std::string(request));
    }
}

TEST_CASE("a branch pattern holds for each way of moving a ref") {
    const auto judge = judge_of("presets: [github]\nrepos: ['*', 'acme/shop:agent/*']");
    const auto passes = [&](std::string_view method, std::string_view path, std::string_view body = {}) {
        return repo_passes(*judge, fmt::format("{} api.github.com/repos/acme/shop{}", method, path), body);
    };
    CHECK(passes("PUT", "/contents/a/b", R"({"branch": "agent/x"})"));
    CHECK(passes("POST", "/git/refs", R"({"ref": "refs/heads/agent/x"})"));
    CHECK(passes("DELETE", "/git/refs/heads/agent%2Fx"));
    CHECK(passes("POST", "/merges", R"({"base": "agent/x", "head": "main"})"));
    CHECK(repo_passes(*judge, "PUT api.github.com/repos/acme/other/contents/a"));
    for (const auto* body :
         {"{}", R"({"branch": "main"})", R"({"branch": ["agent/x"]})", R"({"branch": "agent/../main"})",
          R"({"branch": "main", "br\u0061nch": "agent/x"})", "branch=agent/x"}) {
        CHECK_FALSE(passes("PUT", "/contents/a", body));
    }
    CHECK_FALSE(passes("PUT", "/contents/a?branch=main", R"({"branch": "agent/x"})"));
    CHECK_FALSE(passes("PATCH", "/git/refs/heads/main"));
    CHECK_FALSE(passes("POST", "/merges", R"({"base": "main", "head": "agent/x"})"));
    CHECK_FALSE(passes("POST", "/releases", R"({"tag_name": "agent/x"})"));
    CHECK_FALSE(passes("PUT", "/pulls/1/merge"));

    const auto mutates = [&](std::string_view field) {
        return repo_passes(*judge, "POST api.github.com/graphql",
                           graphql_body(fmt::format("mutation {{ {} }}", field)));
    };
    CHECK(mutates(R"(createRef(input: {repositoryId: 1, name: \"refs/heads/agent/x\"}))"));
    CHECK_FALSE(mutates(R"(createRef(input: {repositoryId: 1, name: \"refs/heads/main\"}))"));
    CHECK_FALSE(mutates("mergePullRequest(input: {pullRequestId: 1})"));

    using namespace std::string_view_literals;
    const auto* const push = "POST github.com/acme/shop/git-receive-pack";
    CHECK(repo_passes(*judge, push, push_of("refs/heads/agent/x\0 atomic"sv)));
    CHECK_FALSE(repo_passes(*judge, push, push_of("refs/heads/agent/x\0 push-options"sv)));
    CHECK_FALSE(repo_passes(*judge, push, push_of("refs/tags/agent/x")));
}

TEST_CASE("a lock bounds repositories and their branches, and offers no fix") {
    const auto judge =
        make_judge(policy_of({"lock: {repos_within: ['acme/*:agent/*']}", "presets: [github]\nrepos: '*'"}));
    CHECK(repo_passes(*judge, "DELETE api.github.com/repos/acme/shop/git/refs/heads/agent/x"));
    for (const auto* request : {"DELETE api.github.com/repos/acme/shop/git/refs/heads/main",
                                "POST api.github.com/repos/acme-2/shop/issues", "POST api.github.com/gists"}) {
        const auto verdict = repo_ruling_on(*judge, request).verdict;
        CHECK(verdict.why.ends_with("(decided by the lock at 1.yaml:1)"));
        CHECK(verdict.fix.empty());
    }
    CHECK_FALSE(judge_of("presets: [github]\nrepos: '*'")->judge_connection(to("github.com")).per_request);
}

TEST_CASE("every mutation in a document is judged, by all that it aims at") {
    const auto judge = judge_of("presets: [github]\nrepos: [acme/shop]");
    const auto passes = [&](std::string_view document, std::string_view variables = "{}") {
        return repo_passes(*judge, "POST api.github.com/graphql", graphql_body(document, variables));
    };
    CHECK(passes(R"(query mutation { mutation(a: \"} mutation { x }\", b: \"\"\"\n\" }\"\"\") } # mutation { x })"));
    CHECK(passes(R"(mutation($a: ID = \"other\") { closeIssue(input: {issueId: $a}) { issue { id } } })",
                 R"({"a": "I"})"));
    CHECK(passes("mutation { __typename ... on Mutation { closeIssue(input: {issueId: 1}) } }"));
    for (const auto* document :
         {"mutation { closeIssue: deleteIssue(input: {issueId: 1}) }",
          "{ a } mutation { createRepository @skip(if: true) }",
          "mutation { closeIssue(input: {issueId: 1}) b: closeIssue(input: {issueId: other}) }",
          "mutation { addComment(input: {repositoryId: 1, subjectId: other}) }",
          "mutation { addComment(input: {body: 1}) }",
          R"(mutation($a: ID = \"other\") { closeIssue(input: {issueId: $a}) })",
          R"(mutation { closeIssue(input: {issueId: \"\\u006fther\"}) })",
          R"(mutation { closeIssue(input: {issueId: \" 1\"}) })",
          R"(mutation { createCommitOnBranch(input: {branch: {repositoryNameWithOwner: \"acme/other\"}}) })",
          "mutation { ... { createRepository } }"}) {
        CHECK_MESSAGE(!passes(document), std::string(document));
    }
}

TEST_CASE("GraphQL that servers could read in two ways is refused") {
    for (const auto* document :
         {"mutation { ...f } fragment f on Mutation { a }", R"({ a } # \r mutation { b })",
          R"({ a }\u0000 mutation { b })", R"({ a(b: \"\n\") })",
          R"({ a(b: \"\"\"\\\"\"\" ) } mutation { c } #\"\"\") })", R"({ a(b: \"\"\"x\"\"\"\"\") })", "{ a(b: 1c: 2) }",
          "mutation { a(b: {c: 1, c: 2}) }", "mutation($a: A, $a: A) { b }", "mutation { a(b: $c) }",
          "subscription { a }", "{ a", "type A { b: C }"}) {
        CHECK_THROWS_AS_MESSAGE(find_mutations(graphql_body(document)), Error, std::string(document));
    }
    for (const auto* body : {R"([{"query": "{ a }"}])", R"({"query": "mutation { a }", "query": "{ a }"})",
                             R"({"query": "{ a }", "_json": []})", R"({"query": "{ a }"} {})", "query={a}",
                             R"({"query": "mutation($a: A) { b(c: $a) }", "variables": "{}"})",
                             R"({"query": "mutation($a: A = 1) { b(c: $a) }", "variables": {"a": null}})"}) {
        CHECK_THROWS_AS_MESSAGE(find_mutations(body), Error, std::string(body));
    }
    CHECK_THROWS_WITH(find_mutations(graphql_body("{ a(b: " + std::string(100000, '['))), doctest::Contains("nested"));
}

TEST_CASE("a push's refs are known only once its list has ended") {
    const auto push = push_of("refs/heads/a\n");
    for (std::size_t size = 0; size < push.size(); ++size) CHECK_FALSE(PushCommands::parse(push.substr(0, size)));
    CHECK(PushCommands::parse(push + "PACK")->refs == std::vector<std::string>{"refs/heads/a"});
    for (const auto& odd : {std::string("0001"), std::string("+004"), std::string("000epush-cert\n0000"),
                            push_of("refs/heads/a refs/heads/b"), push_of("refs/heads/a\nb"), push_of("HEAD")}) {
        CHECK_THROWS_AS(PushCommands::parse(odd), Error);
    }
}

TEST_CASE("a self-hosted preset takes a host's name") {
    CHECK(policy_of({"presets: ['GitLab@https://Git.Corp.test:443/']"}).presets.at(0).value == "gitlab@git.corp.test");
    const auto judge =
        judge_of("presets: ['github@ghe.test:8443']\nrepos: [ghe.test/acme/shop, github.com/acme/other]");
    CHECK(repo_passes(*judge, "POST ghe.test:8443/api/v3/repos/acme/shop/issues"));
    CHECK_FALSE(repo_passes(*judge, "POST ghe.test:8443/api/v3/repos/acme/other/issues"));
    for (const auto* name : {"openai@a.test", "gitlab@", "gitlab@a.test/path", "gitlab@a'b.test", "gitlab@192.0.2.1"}) {
        CHECK_THROWS_AS(policy_of({fmt::format("presets: [\"{}\"]", name)}), Error);
    }
}

}  // namespace
}  // namespace postern::policy
