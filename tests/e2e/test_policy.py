"""Layers, trust, locks, rules on real traffic, and explain."""

import pytest
from harness import SECRET, World

USER_POLICY = "~/.config/postern/policy.yaml"


def refusal(world: World, *options: str) -> str:
    result = world.postern("run", *options, "--", "echo", "ran")
    assert (result.code, result.out) == (125, "")
    return result.err


def explain(world: World, *arguments: str, **how: object) -> list[list[str]]:
    result = world.postern("explain", *arguments, **how)
    assert result.code == 0
    return [line.split() for line in result.out.splitlines()]


def test_explain_gives_each_layers_lines(world: World) -> None:
    system = world.write("/etc/postern/policy.yaml", "allow: [a.test]\nfiles: {mode: full-access}")
    user = world.write(USER_POLICY, b"\nallow: [b.test]")
    world.write(".postern.yaml", "allow: [c.test]\nfiles: {hide: [.env]}")
    world.write("sub/p.yaml", "allow: [d.test]\nfiles: {mode: read-only}")
    assert world.postern("trust", cwd="sub").code == 0
    assert explain(world, "--policy", "p.yaml", "--allow", "e.test", cwd="sub")[:7] == [
        ["allow", "a.test", f"{system}:1"],
        ["allow", "b.test", f"{user}:2"],
        ["allow", "c.test", "../.postern.yaml:1"],
        ["allow", "d.test", "p.yaml:1"],
        ["allow", "e.test", "--allow"],
        ["files.mode", "read-only", "p.yaml:2"],
        ["files.hide", f"{world.work}/.env", "../.postern.yaml:2"],
    ]


@pytest.mark.parametrize(
    ("request_", "code", "shown"),
    [
        ("https://API.a.test./docs/x?q=1", 0, "GET *.a.test/docs/** (p.yaml:1)"),
        ("POST https://api.a.test/docs/x", 1, "--allow 'POST api.a.test/docs/x'"),
        ("https://api.a.test/docs/%2e%2e/x", 1, "malformed"),
        ("https://api.a.test@b.test/docs", 1, "--allow b.test"),
        ("ssh://git@git.test/repo", 0, "git.test:22"),
        ("git@git.test:org/repo.git", 0, "allowed: git.test:22\n"),
        ("ssh://api.a.test:443", 1, "not HTTP"),
        ("postgres://me:hunter2@db.test/app", 1, "--allow db.test:5432"),
        ("2001:db8::1", 1, "[2001:db8::1]:443"),
        ("https://pypi.org/simple/", 1, "--preset pypi"),
        ("http://0xa9fea9fe/", 1, "metadata"),
        ("https://a..test/", 125, "not a URL"),
    ],
)
def test_explain_judges_one_request(world: World, request_: str, code: int, shown: str) -> None:
    world.write(
        "p.yaml",
        """
        allow: [GET *.a.test/docs/**, "git.test:22"]
        secrets: {KEY: {from: {command: [touch, /tmp/read]}, hosts: [api.a.test]}}
        """,
    )
    result = world.postern("explain", "--policy", "p.yaml", *request_.split())
    assert result.code == code
    assert shown in result.out + result.err
    assert not world.dns.lookups
    assert not world.path("/tmp/read").exists()


def test_explain_shows_implied_signing(world: World) -> None:
    options = ("explain", "--allow", "a.test", "--secret", "AWS_SECRET_ACCESS_KEY=a.test")
    for request in ([], ["a.test"]):
        assert "aws-sigv4" in world.postern(*options, *request, env={"AWS_ACCESS_KEY_ID": "id"}).out
        assert "aws-sigv4" not in world.postern(*options, *request, env={"AWS_SECRET_ACCESS_KEY": "alone"}).out


def test_a_wildcard_hides_the_files_that_it_matches(world: World) -> None:
    names = [".env", ".env.local", "keys/a.pem", "keys/.b.pem", "keys/c.pub"]
    for name in names:
        world.write(name, name.encode())
    world.write("p.yaml", "files: {hide: ['keys/*.pem', 'absent/*']}")
    assert world.sh(f"cat {' '.join(names)}", "--policy", "p.yaml", "--hide", ".env*").out == "keys/c.pub"
    assert "an option of its own" in refusal(world, "--hide", ".env,.env.local")


def test_a_projects_policy_counts_only_as_it_was_trusted(world: World) -> None:
    world.http("a.test")
    world.write(".postern.yaml", "allow: [a.test]\ndeny: [b.test]\n")
    assert "postern trust" in refusal(world)
    assert world.sh("curl -s https://a.test/", "--policy", ".postern.yaml").out == "hello\n"
    assert world.sh("curl -s https://a.test/", "--no-project-policy").out != "hello\n"
    assert "allow: [a.test]" in world.postern("trust").out
    assert world.sh("curl -s https://a.test/").out == "hello\n"

    world.write("copy/.postern.yaml", world.read(".postern.yaml"))
    assert world.postern("run", "--", "true", cwd="copy").code == 125
    world.write(".postern.yaml", "allow: [a.test]\nask: true\n")
    assert "has changed" in refusal(world)
    assert world.postern("trust").out == "  allow: [a.test]\n+ ask: true\n- deny: [b.test]\n"
    for key in ("deny", "allow"):
        lines = {"allow": "- a.test\n", "deny": "- b.test\n"}
        lines[key] += "- moved.test\n"
        world.write(".postern.yaml", "allow:\n{allow}deny:\n{deny}".format_map(lines))
        listing = world.postern("trust").out
    assert [line for line in listing.splitlines() if line[0] != " "] == ["+ - moved.test", "- - moved.test"]
    assert world.postern("trust", "--forget").code == 0
    assert "not trusted" in refusal(world)


def test_a_command_cannot_trust_a_policy(world: World) -> None:
    result = world.sh(
        "mkdir sub; cd sub; echo 'allow: [a.test]' > .postern.yaml; postern trust", "--mode", "full-access"
    )
    assert result.code != 0
    assert world.postern("run", "--", "true", cwd="sub").code == 125


def test_a_policy_that_cannot_be_read_stops_the_run(world: World) -> None:
    world.outside("mkfifo .postern.yaml")
    assert "not a regular file" in refusal(world)
    world.write(USER_POLICY, "deny: [a.test]", 0o000)
    assert "Permission denied" in refusal(world, "--no-project-policy")


def test_hosts_per_command_go_only_to_the_real_program(world: World) -> None:
    world.write(USER_POLICY, "commands: {curl -s: {allow: [a.test]}, ./fetch: {allow: [a.test]}}")
    for name in ("curl", "fetch"):
        world.write(name, '#!/bin/sh\nexec /usr/bin/curl "$@"', 0o755)
    world.http("a.test")

    def reaches(*command: str, path: str = world.env["PATH"]) -> bool:
        return world.postern("run", "--", *command, env={"PATH": path}).out == "hello\n"

    assert reaches("curl", "-s", "https://a.test/")
    assert reaches("bash", "-c", "curl -s 'https://a.test/' 2>&1")
    assert reaches("sh", "-c", "curl \\\n  -s \\\n  https://a.test/")
    assert reaches("./fetch", "-s", "https://a.test/")
    assert not reaches("./curl", "-s", "https://a.test/")
    assert not reaches("curl", "-s", "https://a.test/", path=f"{world.work}:/usr/bin")
    assert reaches("sh", "-c", "curl -s https://a.test/ | cat")
    assert not reaches("sh", "-c", "PATH=.:$PATH curl -s https://a.test/ | cat")


def test_locked_options_only_tighten_or_ask(world: World) -> None:
    lock = world.write(USER_POLICY, "lock: {options: false}")
    world.write("p.yaml", "")
    harmless = {"--deny", "--hide", "--inspect", "--quiet", "--request", "--request-write", "--unconfined", "--help"}
    harmless |= {"--request-repo"}
    harmless |= {"--answer-within"}  # silence is a no, however long it lasts
    values = {
        "RULE": "a.test",
        "CIDR": "10.0.0.0/8",
        "NAME": "go",
        "MODE": "full-access",
        "N": "80",
        "URL": "http://a.test",
        "OWNER/NAME[:BRANCH]": "a/b",
    }
    values |= {"NAME[=HOST,...]": "KEY=a.test", "PATH": "x", "PROGRAM": "true", "FILE": "p.yaml"}
    values |= {"OWNER/NAME[:BRANCH]": "acme/shop"}
    lines = [line.split() for line in world.postern("run", "--help").out.splitlines() if line.startswith("  --")]
    assert len(lines) > 25
    for option, following, *_ in (words + [""] for words in lines if words[0] not in harmless):
        message = refusal(world, option, *([values[following]] if following in values else []))
        assert f"{option} cannot be used: the lock at {lock}:1" in message
    result = world.sh(
        "curl -s http://a.test/", "--deny", "b.test", "--hide", "p.yaml", "--inspect", "--mode", "read-only"
    )
    assert "the user can add a.test to `allow` in the policy" in result.out


def test_path_rules_hold_on_real_requests(world: World) -> None:
    origin = world.http("a.test")
    paths = "docs/a%2fb docs/private/x docs/../x docs/%2E%2E/x other"
    result = world.sh(
        f"for u in http https; do for p in {paths}; do curl -s --path-as-is $u://a.test/$p; done; done; true",
        *("--allow", "GET a.test/docs/**", "--deny", "a.test/docs/private/**"),
    )
    assert [request.target for request in origin.requests] == ["/docs/a%2fb"] * 2
    assert result.code == 77


@pytest.mark.parametrize("argument", [SECRET, f"KEY={SECRET}", f"{SECRET}=a.test"])
def test_a_secret_typed_as_an_option_is_not_repeated(world: World, argument: str) -> None:
    message = refusal(world, "--secret", argument)
    assert "--secret" in message
    assert SECRET.lower() not in message.lower()


def test_an_empty_option_is_a_mistake(world: World) -> None:
    assert "--deny: its value is empty" in refusal(world, "--deny", "")


def test_one_commands_secrets_are_kept_from_the_others(world: World) -> None:
    for name in ("tok", "mixed", "argument"):
        world.write(f"~/{name}", f"key={SECRET}")
    world.write(
        USER_POLICY,
        """
        commands:
          printenv:
            secrets:
              K: {hosts: [a.test]}
              F: {hosts: [a.test], from: {file: ~/tok}}
              M: {hosts: [a.test], mask_file: ~/mixed, pattern: 'key=(.+)'}
          other:
            secrets:
              C: {hosts: [a.test], from: {command: [not-installed, ~/argument]}}
              G: {hosts: [a.test], from: {file: ~/absent}}
        """,
    )
    env = {"K": SECRET, "COPY": f"x {SECRET}"}
    result = world.sh("cat ~/tok ~/mixed ~/argument; env", "--pass-env", "K", env=env)
    assert SECRET not in result.out + result.err
    assert result.err.count("Permission denied") == 3
    assert "withheld: COPY, K" in result.err
    assert "cannot go to b.test" in refusal(world, "--secret", "K=b.test")
    lines = explain(world)
    assert ["withheld_secrets", "from", "$K"] in [line[:3] for line in lines]
    assert [line[1] for line in lines if line[0] == "other_commands"] == ["printenv", "other"]
    placeholder = world.postern("run", "--", "printenv", "K", env=env).out.strip()
    assert (len(placeholder), placeholder == SECRET) == (len(SECRET), False)


@pytest.mark.parametrize("variable", ["HOME", "XDG_CONFIG_HOME"])
def test_no_variable_lifts_the_accounts_lock_or_deny_rules(world: World, variable: str) -> None:
    def verdict(*arguments: str) -> tuple[int, str]:
        result = world.postern("explain", *arguments, env={variable: str(world.work / "moved")})
        return result.code, result.out + result.err

    assert verdict("--allow", "a.test", "a.test")[0] == 0
    own = world.write(USER_POLICY, "allow: [a.test]\ndeny: [b.test]")
    assert verdict("a.test")[0] == 1
    assert f"{own}:2" in verdict("--allow", "b.test", "b.test")[1]
    world.write(USER_POLICY, "lock: {options: false}")
    assert "--allow cannot be used" in verdict("--allow", "a.test", "a.test")[1]
    for folder in ("moved", "moved/.config"):
        world.write(f"{folder}/postern/policy.yaml", "allow: [a.test]")
    assert "cannot choose another policy" in verdict("a.test")[1]
    world.outside("chmod 0 ~/.config")
    assert verdict("a.test")[0] == 0
    world.write("/etc/postern/policy.yaml", "lock: {options: false}")
    assert "a command could have written it" in verdict("a.test")[1]
    world.outside("chmod 700 ~/.config")


def test_locked_options_take_no_trust_record_from_the_workspace(world: World) -> None:
    world.write(USER_POLICY, "lock: {options: false}")
    world.write(".postern.yaml", "allow: [a.test]")
    for state, code in ((world.work / "state", 125), (world.path("~/state"), 0)):
        env = {"XDG_STATE_HOME": str(state)}
        assert world.postern("trust", env=env).code == 0
        assert world.postern("explain", "a.test", env=env).code == code


@pytest.mark.parametrize("name", [".postern.yml", "~/.config/postern/policy.yml", "/etc/postern/policy.yml"])
def test_a_policy_named_yml_is_not_passed_over(world: World, name: str) -> None:
    file = world.write(name, "deny: [a.test]")
    assert f"{file} would not be read: rename it to {file.stem}.yaml" in refusal(world)
    assert world.postern("explain", "--policy", file, "--allow", "a.test", "a.test").code == 1
    world.write(name.replace(".yml", ".yaml"), "")
    assert "move its rules into" in refusal(world)


def test_learning_keeps_to_the_files_rules_and_says_what_it_left_out(world: World) -> None:
    origins = {name: world.http(f"{name}.test") for name in ("new", "listed", "denied", "docs")}
    world.write("p.yaml", "allow: [listed.test, docs.test/v1/]\ndeny: [denied.test]\n")
    urls = " ".join(f"https://{name}.test/x" for name in [*origins, "absent"])
    result = world.sh(f"curl -s {urls}; true", "--learn-into", "p.yaml")
    assert world.read("p.yaml") == 'allow: ["new.test", listed.test, docs.test/v1/]\ndeny: [denied.test]\n'
    assert [name for name, origin in origins.items() if origin.requests] == ["new", "listed"]
    assert "p.yaml: new.test:443\n" in result.err
    assert "not learned: absent.test:443" in result.err
    assert "not learned: what was blocked at docs.test:443; if you want it, add --allow 'GET docs.test/x'" in result.err


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]"])
def test_explain_points_loopback_to_forwarded_ports(world: World, host: str) -> None:
    assert world.postern("explain", "--forward-port", "3000", f"{host}:3000").code == 0
    result = world.postern("explain", "--allow", "localhost:3000", f"{host}:3000")
    assert (result.code, result.out.split()[-2:]) == (1, ["--forward-port", "3000"])


def test_allowing_localhost_points_to_forwarded_ports(world: World) -> None:
    assert "add --forward-port 3000" in world.sh("true", "--allow", "localhost:3000").err
