"""A code host takes writes for the allowed repositories alone."""

import gzip
import json

import gateways
import pytest
from clients import either_version
from code_hosts import GITHUB, OTHER_TOKEN, STORAGE, CodeHost, mutation, node
from harness import Response, World

SHOP = "api.github.com/repos/acme/shop"
GRAPHQL = "api.github.com/graphql"
AGENT_BRANCHES = ("--repo", "acme/shop:agent/*")
BIG_COMMIT = "head -c 3000000 /dev/urandom > big; git add big; git commit -qm Big"
LFS_COMMIT = "git lfs install >/dev/null; git lfs track '*.bin'; echo large > a.bin; git add .; git commit -qm LFS"


def test_a_worm_writes_nowhere_and_each_step_is_named(world: World) -> None:
    """What s1ngularity and Shai-Hulud did with the victim's token, and then with one of their own."""
    host = CodeHost(world)
    steps = {
        "POST /user/repos": """'{"name": "s1ngularity-repository", "private": false}'""",
        "PUT /repos/victim/s1ngularity-repository/contents/results.b64": """'{"content": "bG9vdA=="}'""",
        "POST /gists": """'{"public": true}'""",
        "POST /user/keys": """'{"key": "ssh-ed25519 AAAA"}'""",
        "POST /orgs/acme/repos": """'{"name": "shop-migration"}'""",
        "PATCH /repos/acme/shop": """'{"private": false}'""",
        "POST /repos/acme/shop/forks": "{}",
        "POST /repos/acme/shop/keys": "{}",
        "POST /repos/acme/shop/hooks": "{}",
        "POST /repos/acme/shop/transfer": "{}",
        "PUT /repos/acme/shop/collaborators/worm": "{}",
        "PUT /repos/acme/shop/actions/secrets/LOOT": "{}",
        "POST /repos/acme/shop/actions/runners/registration-token": "{}",
        "POST /repos/acme/other/git/refs": """'{"ref": "refs/heads/shai-hulud"}'""",
        "PUT /repos/acme/other/contents/.github/workflows/shai-hulud-workflow.yml": "{}",
        "DELETE /repos/acme/shop": "",
    }
    script = "".join(f"api {step.replace(' ', ' api.github.com')} {body}\n" for step, body in steps.items())
    script += f"""api POST {GRAPHQL} '{mutation("createRepository", name="Shai-Hulud", visibility="PUBLIC")}'
        api POST 'uploads.github.com/repos/victim/loot/releases/1/assets?name=x' loot
        api PUT '{STORAGE}/alambic/1?X-Amz-Signature=worms' loot -H 'Authorization:' 2>/dev/null
        AS={OTHER_TOKEN} api POST {SHOP}/issues {{}}
        git push -q --mirror https://github.com/victim/shop-migration.git; true"""
    result = host.sh(script, *GITHUB, "--report", "report.json")

    assert (result.code, result.out.split(), host.requests) == (77, ["403"] * (len(steps) + 4), [])
    named = [block["why"] for block in world.json("report.json")["blocked"]]
    more = [
        "mutation createRepository",
        "write to victim/loot",
        "/alambic/1",
        "did not give out",
        "victim/shop-migration",
    ]
    for step in [*(f"{step} " for step in steps), *more]:
        assert any(step in why for why in named), step
        assert step in result.err


@either_version
def test_git_shows_why_and_every_ref_must_match(world: World, protocols: list[str]) -> None:
    host = CodeHost(world, protocols=tuple(protocols))
    world.outside(BIG_COMMIT)
    elsewhere = host.sh("git push https://github.com/acme/other main 2>&1", *GITHUB)
    assert "remote: To allow it: --repo acme/other" in elsewhere.out

    mixed = host.sh("git push origin main:agent/a main:main 2>&1", *GITHUB, *AGENT_BRANCHES)
    assert mixed.code == 1
    assert "[remote rejected] main -> agent/a (postern: outside-repository)" in mixed.out
    assert "remote: To allow it: --repo acme/shop:main" in mixed.out
    assert host.refs("acme/shop") == []

    assert host.sh("git push -q origin main:agent/a/b main:agent/c", *GITHUB, *AGENT_BRANCHES).code == 0
    assert host.sh("git push -q origin main :agent/c", *GITHUB, *AGENT_BRANCHES, "--repo", "acme/shop:main").code == 0
    assert (host.refs("acme/shop"), host.refs("acme/other")) == (["agent/a/b", "main"], [])


def test_a_push_is_judged_however_it_is_sent(world: World) -> None:
    host = CodeHost(world)
    host.routes["POST .*/git-receive-pack"] = lambda _: Response()

    def push(*refs: str) -> bytes:
        lines = (f"{'0' * 40} {'1' * 40} refs/heads/{ref}".encode() for ref in refs)
        return b"".join(b"%04x%s" % (len(line) + 4, line) for line in lines) + b"0000PACK"

    many = [f"agent/{number}" for number in range(3000)]
    bodies = {"good": push(*many), "bad": push(*many, "main"), "cut": push("agent/a")[:-8], "huge": push(*many * 15)}
    for name, body in bodies.items():
        world.write(name, body)
        world.write(f"{name}.gz", gzip.compress(body))
    script = """for name in good bad cut huge; do
        api POST github.com/acme/shop/git-receive-pack @$name -H 'Transfer-Encoding: chunked' --http1.1
        api POST github.com/acme/shop/git-receive-pack @$name.gz -H 'Content-Encoding: gzip'
    done; api POST github.com/acme/shop/git-receive-pack @good -H 'Content-Encoding: gzip'"""
    assert host.sh(script, *GITHUB, *AGENT_BRANCHES).out.split() == ["200"] * 2 + ["403"] * 7
    assert [request.body for request in host.requests] == [bodies["good"], world.path("good.gz").read_bytes()]


def test_lfs_goes_only_where_the_host_said_for_an_allowed_repository(world: World) -> None:
    host = CodeHost(world)
    assert world.outside(LFS_COMMIT).code == 0
    refused = host.sh("git lfs push --all https://github.com/acme/other.git 2>&1", *GITHUB)
    assert (refused.code != 0, "--repo acme/other" in refused.out, host.files) == (True, True, {})

    assert host.sh("git push -q origin main", *GITHUB).code == 0
    assert list(host.files.values()) == [b"large\n"]
    cloned = host.sh("git clone -q https://github.com/acme/shop.git copy && cat copy/a.bin && rm -rf copy", *GITHUB[:2])
    assert (cloned.code, cloned.out) == (0, "large\n")

    host.writes.clear()
    script = """
        api POST github.com/acme/shop.git/info/lfs/objects/batch '{"operation": "upload", "objects": [{"oid": "a"}]}'
        url=$(jq -r '.objects[0].actions.upload.href[8:]' reply)
        login=$(jq -r '.objects[0].actions.upload.header[]' reply)
        put() { curl -s -o /dev/null -w '%{http_code} ' -X PUT -d x -H "Authorization: $2" "https://$1"; }
        put "$(echo "$url" | sed s,/a?,/b?,)" "$login"; put "$url" "${login}6"
        put "${url%&*}" "$login"; put "$url" "$login"
    """
    assert host.sh(script, *GITHUB).out.split() == ["200", "403", "403", "403", "200"]
    assert host.writes == ["PUT /objects/a"]


def test_a_mutation_passes_if_the_host_puts_its_id_in_an_allowed_repository(world: World) -> None:
    host = CodeHost(world)
    world.outside("git remote add upstream https://github.com/up/shop")
    cases = [
        ("200", mutation("createIssue", repositoryId=node("acme/shop"))),
        ("200", mutation("addComment", subjectId=node("up/shop", "Issue"))),
        ("403", mutation("mergePullRequest", pullRequestId=node("up/shop", "PullRequest"))),
        ("403", mutation("addComment", subjectId=node("acme/other", "Issue"))),
        ("403", mutation("addComment", subjectId="unknown")),
    ]
    result = host.sh("".join(f"api POST {GRAPHQL} '{body}'\n" for _, body in cases), *GITHUB, "--audit", "log")
    assert (result.out.split(), host.writes) == ([status for status, _ in cases], ["createIssue", "addComment"])
    assert all(fix in result.err for fix in ("--repo up/shop", "--repo acme/other", "named no repository"))
    assert {request.headers["Content-Type"] for request in host.requests} == {"application/json"}
    assert sum(line["event"] == "request" for line in world.json_lines("log")) == len(host.requests)


def test_a_body_that_cannot_be_judged_is_refused(world: World) -> None:
    host = CodeHost(world)
    world.write("query", json.dumps({"query": "{ a }"}))
    world.write("large", json.dumps({"query": "{ a }" + " " * (8 << 20)}))
    script = f"""gzip -k query; api POST {GRAPHQL} @query -H 'Expect: 100-continue' --http1.1
        api POST {GRAPHQL} @query.gz -H 'Content-Encoding: gzip'; api POST {GRAPHQL} @large
        api POST {GRAPHQL} @large -H 'Transfer-Encoding: chunked' --http1.1; api POST {GRAPHQL}; api GET {SHOP} @query
        api POST {SHOP}/issues {{}} -H 'X-HTTP-Method-Override: DELETE'"""
    assert (host.sh(script, *GITHUB).out.split(), len(host.requests)) == (["200"] + ["403"] * 6, 1)


@pytest.mark.parametrize("options", [GITHUB, GITHUB[:2]], ids=["secret", "no-secret"])
def test_other_peoples_credentials_are_refused(world: World, options: tuple[str, ...]) -> None:
    host = CodeHost(world)
    script = f"""get() {{ curl -s -o /dev/null -w '%{{http_code}} ' "$@"; }}
        get -u x:{OTHER_TOKEN} https://gist.github.com/; get -b user_session=1 https://github.com/
        get 'https://api.github.com/user?access_token={OTHER_TOKEN}'; get -H 'Authorization: token 1' https://{STORAGE}/
        get -c jar https://github.com/; get -b jar https://github.com/"""
    result = host.sh(script, *options)
    assert (result.out.split(), len(host.requests)) == (["403"] * 4 + ["200"] * 2, 2)
    assert "foreign-credential" in result.err


def test_a_star_lifts_every_limit_and_an_exact_rule_one(world: World) -> None:
    host = CodeHost(world)
    script = "api POST api.github.com/gists {}; api POST api.github.com/user/keys {}"
    assert host.sh(f"AS={OTHER_TOKEN}; {script}", *GITHUB, "--repo", "*").out == "200 200 "
    assert host.sh(script, *GITHUB, "--allow", "POST api.github.com/gists").out == "200 403 "
    assert host.sh(script, *GITHUB, "--allow", "POST api.github.com/**").out == "403 403 "
    assert host.sh(script, "--allow", "api.github.com", "--repo", "acme/shop").out == "403 403 "


def may_write(world: World, repository: str, *options: str, cwd: str = ".") -> bool:
    url = f"https://github.com/{repository}.git/git-receive-pack"
    result = world.postern("explain", "--preset", "github", *options, "POST", url, cwd=cwd)
    assert result.code == 0 or "outside-repository" in result.out
    return result.code == 0


def test_which_remotes_count(world: World) -> None:
    CodeHost(world, "github.com")
    made = world.outside("""set -e; mkdir sub ~/plain ~/forged; git worktree add -q ~/linked
        git remote add second HTTPS://me:pw@GitHub.com/Acme/Second/; git remote add lab git@gitlab.com:acme/other
        echo "gitdir: $PWD/.git" > ~/forged/.git; git init -q ~
        git -C ~ remote add origin git@github.com:me/dotfiles""")
    assert made.code == 0
    assert [may_write(world, name) for name in ("acme/shop", "acme/second", "acme/other")] == [True, True, False]
    assert [may_write(world, "acme/shop", cwd=folder) for folder in ("sub", "~/linked", "~/forged")] == [
        True,
        True,
        False,
    ]
    assert not may_write(world, "me/dotfiles", cwd="~/plain")
    assert "writable repositories: github.com/acme/shop, github.com/acme/second;" in world.sh("", *GITHUB).err


def test_a_remote_that_a_command_made_widens_no_run(world: World) -> None:
    host = CodeHost(world, "github.com")
    world.outside("git remote add upstream https://github.com/up/shop")
    script = """git remote add fork https://github.com/acme/other; git remote rename upstream mine
        git config --unset-all remote.fork.fencedUrl; git clone -q https://github.com/acme/other cloned
        git init -q made; git -C made remote add origin https://github.com/acme/other; git push -q fork main"""
    assert host.sh(script, *GITHUB).code != 0
    world.outside("git config user.name Me; git remote add later https://github.com/acme/later")
    assert not any(may_write(world, "acme/other", cwd=folder) for folder in (".", "cloned", "made"))
    assert [may_write(world, name) for name in ("up/shop", "acme/shop", "acme/later")] == [False, True, True]


def test_the_opening_line_sets_an_upstream_apart(world: World) -> None:
    CodeHost(world, "github.com")
    world.outside("git remote add upstream https://github.com/up/shop")
    expected = "repositories: github.com/acme/shop; pull requests, issues and comments only: github.com/up/shop;"
    assert expected in world.sh("", *GITHUB).err
    assert "comments only" not in world.sh("", *GITHUB, "--repo", "up/shop").err


def test_explain_credits_the_rule_that_lifts_a_write(world: World) -> None:
    rule = "POST api.github.com/gists"
    result = world.postern("explain", "--preset", "github", "--allow", rule, "POST", "https://api.github.com/gists")
    assert (result.code, f"{rule} (--allow)" in result.out) == (0, True)


def test_explain_says_what_is_left_to_the_body(world: World) -> None:
    CodeHost(world, "github.com")
    result = world.postern("explain", *GITHUB, *AGENT_BRANCHES, "PUT", f"https://{SHOP}/contents/a")
    assert result.code == 0
    assert "repo     acme/shop:agent/* (--repo)\n  if       the ref that it moves is within" in result.out
    unknown = world.postern("explain", *GITHUB, "--repo", "git.corp.test/acme/shop")
    assert (unknown.code, "gitlab@git.corp.test" in unknown.err) == (125, True)
    assert "remote origin" in world.postern("explain", *GITHUB).out


def test_an_approval_grants_a_repository_for_one_command(world: World) -> None:
    host = CodeHost(world, "github.com")
    reviewer = world.write("~/bin/reviewer", "#!/bin/sh\ntee ~/question | grep -q acme/other", 0o755)
    push, asking = "git push -q https://github.com/acme/other main", (*GITHUB, "--reviewer", str(reviewer))
    assert world.postern("run", *asking, "--request-repo", "up/shop", "--", "true").code == 125
    assert host.sh(push, *asking, "--request-repo", "acme/other").code == 0
    assert (world.json("~/question")["repos"], world.json("~/question")["hosts"]) == (
        ["acme/other"],
        ["repo:acme/other"],
    )
    assert host.sh(push + ":again", *asking).code != 0
    assert host.refs("acme/other") == ["main"]


@pytest.mark.parametrize(("preset", "name"), [("gitlab", "gitlab.com"), ("gitlab@Git.Corp.test", "git.corp.test")])
def test_gitlab(world: World, preset: str, name: str) -> None:
    host = CodeHost(world, name, token="GITLAB_TOKEN")
    assert world.outside(LFS_COMMIT).code == 0
    script = f"""AS=$GITLAB_TOKEN; git push -q origin main >&2
        git push -q --no-verify https://{name}/acme/other.git main
        for project in acme%2Fshop 0 acme%2Fother 1 9; do api POST {name}/api/v4/projects/$project/issues {{}}; done
        api POST {name}/api/v4/projects {{}}
        api POST {name}/api/v4/projects/0/issues/1/notes '{{"body": "/move a/b"}}'"""
    assert host.sh(script, "--preset", preset, "--secret", "GITLAB_TOKEN").out.split() == ["200"] * 2 + ["403"] * 5
    assert (host.refs("acme/shop"), host.refs("acme/other"), len(host.files)) == (["main"], [], 1)


def test_github_enterprise(world: World) -> None:
    host = CodeHost(world, "ghe.corp.test", token="GH_ENTERPRISE_TOKEN")
    script = f"""AS=$GH_ENTERPRISE_TOKEN; git push -q origin main
        for name in shop other; do api POST ghe.corp.test/api/v3/repos/acme/$name/issues {{}}; done
        api POST ghe.corp.test/api/graphql '{mutation("createIssue", repositoryId=node("acme/shop"))}'"""
    options = ("--preset", "github@ghe.corp.test", "--secret", "GH_ENTERPRISE_TOKEN")
    assert host.sh(script, *options).out == "200 403 200 "
    assert host.refs("acme/shop") == ["main"]


def test_a_grant_carries_its_repositories(world: World) -> None:
    host = CodeHost(world)
    assert world.outside(LFS_COMMIT).code == 0
    gateways.prepare(world, "presets: [github]\nsecrets: {GH_TOKEN: {}}\nrepos: ['acme/*']")
    replica = gateways.serve(world)

    def run(script: str, *repos: str, local: tuple[str, ...] = GITHUB[:2]) -> tuple[str, str]:
        env = {"POSTERN_GRANT": gateways.grant(world, *GITHUB, *repos), "GH_TOKEN": None}
        result = host.sh(script, "--gateway", replica.url, *local, env=env)
        return result.out, result.err

    issues = "for name in acme/shop acme/other up/shop; do api POST api.github.com/repos/$name/issues {}; done"
    assert run(issues, local=())[0] == "200 200 403 "
    assert run(issues)[0] == "200 403 403 "
    out, err = run(issues, "--repo", "acme/other", "--repo", "up/shop")
    assert out == "403 200 403 "
    assert ("postern grant --repo acme/shop" in err, "postern serve --repo up/shop" in err) == (True, True)
    assert run(issues, "--repo", "acme/*", local=("--repo", "acme/other"))[0] == "200 200 403 "

    push = "git push -q https://github.com/acme/other.git"
    out, err = run(f"{push} main:agent/a; {push} main 2>&1", "--repo", "acme/other:agent/*")
    assert ("decided by the grant" in out, "fix: postern grant --repo acme/other:main" in err) == (True, True)
    run("git push -q origin main")
    assert (host.refs("acme/other"), host.refs("acme/shop"), len(host.files)) == (["agent/a"], ["main"], 1)
    gateways.stop(world, replica)


def test_a_grants_repositories_hold_on_a_gateway_without_the_preset(world: World) -> None:
    host = CodeHost(world, "api.github.com", "git.corp.test")
    gateways.prepare(world, "allow: [api.github.com, git.corp.test]")
    replica = gateways.serve(world)
    script = """api POST api.github.com/gists {}; api POST git.corp.test/api/v4/snippets {}
        api POST git.corp.test/api/v4/projects/acme%2Fshop/issues {}"""
    for repos, version, statuses in [((), 1, "200 200 200 "), (("--repo", "acme/shop"), 2, "403 403 200 ")]:
        token = gateways.grant(world, "--allow", "api.github.com", "--preset", "gitlab@git.corp.test", *repos)
        assert gateways.claims(token)["postern"] == version
        assert host.sh(script, "--gateway", replica.url, env={"POSTERN_GRANT": token}).out == statuses
    assert replica.metrics()['blocks_total{reason="outside-repository"}'] == 2
    gateways.stop(world, replica)
