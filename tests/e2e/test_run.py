"""`postern run` as a whole: what it says, how it ends, and what it hands to the command."""

import json
import signal
import socket

import pytest
from harness import SECRET, Response, World, eventually

MASKED = ("--allow", "api.test", "--secret", "API_KEY=api.test")
KEY = {"API_KEY": SECRET}


def test_a_clean_run_says_one_line_that_states_the_fence(world: World) -> None:
    result = world.sh("true", *MASKED, env={**KEY, "OTHER_TOKEN": "private"})
    (line,) = result.err.splitlines()
    assert result.code == 0
    for part in ("postern: network: api.test;", "masked: API_KEY", "withheld: OTHER_TOKEN", "writable"):
        assert part in line
    assert world.sh("true", "--quiet").err == ""


def test_arguments_pass_untouched_with_or_without_dashes(world: World) -> None:
    words = ["[a,b]", "", "--help", "--", "--allow", "$HOME", "a b"]
    for dashes in (["--"], []):
        result = world.postern("run", "--quiet", *dashes, "printf", "<%s>", *words)
        assert result.out == "".join(f"<{word}>" for word in words)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no command given"),
        (["make"], "postern run"),
        (["run"], "no command to run"),
        (["run", "--alow", "a.test", "--", "true"], "unknown option --alow"),
        (["run", "--allow", "--", "true"], "--allow needs a value"),
        (["run", "--allow", "a.test", "b.test", "--", "true"], "its own --allow"),
        (["run", "--forward-port", "8080", "--publish-port", "8080", "--", "true"], "a loop"),
        (["run", "--request", "a.test", "--deny", "a.test", "--reviewer", "true", "--", "true"], "is denied"),
        (
            ["run", "--unconfined", "--secret", "K=a.test", "--reviewer", "true", "--", "true"],
            "--secret needs the fence",
        ),
        (["run", "--answer-within", "0", "--", "true"], "--answer-within takes a number"),
    ],
)
def test_a_usage_error_names_its_cause(world: World, arguments: list[str], cause: str) -> None:
    result = world.postern(*arguments)
    assert (result.code, result.out) == (125, "")
    assert cause in result.err
    assert all(line.startswith("postern: ") for line in result.err.splitlines())


def test_the_command_decides_the_exit_code(world: World) -> None:
    world.write("data", "")
    assert world.sh("exit 42").code == 42
    assert world.postern("run", "--", "./data").code == 126
    assert world.postern("run", "--", "no-such-program").code == 127
    assert world.sh("kill -USR1 $$").code == -signal.SIGUSR1


def test_a_swallowed_block_fails_the_run_unless_it_was_foreseen(world: World) -> None:
    script = "curl -s https://evil.test/ https://evil.test/"
    result = world.sh(script + "; true", "--quiet")
    assert result.code == 77
    assert "postern: blocked evil.test:443 2 times (not-allowed)" in result.err
    assert "--allow evil.test" in result.err
    assert world.sh(script + "; exit 3").code == 3
    for options in (["--keep-exit-code"], ["--deny", "evil.test"]):
        result = world.sh(script + "; true", "--quiet", *options)
        assert result.code == 0
        assert "blocked evil.test:443" in result.err


def test_a_block_names_the_preset_that_covers_its_host(world: World) -> None:
    result = world.sh(
        "curl -s https://pypi.org/ https://registry.npm.test/ https://evil.test/; true", "--report", "r.json"
    )
    evil, pypi, npm = sorted(result.err.splitlines()[-4:-1])
    assert pypi.endswith("; fix: --preset pypi")
    assert (npm.endswith("fix: --preset npm"), "--preset" in evil) == (True, False)
    assert "--preset pypi" in [block["fix"] for block in world.json("r.json")["blocked"]]


def test_a_failure_is_not_a_block(world: World) -> None:
    world.host("down.test")
    result = world.sh("curl -s https://down.test/; true", "--allow", "down.test")
    assert result.code == 0
    assert "down.test:443 was allowed but failed" in result.err


def test_a_block_is_said_while_the_command_goes_on_and_again_after_a_signal(world: World) -> None:
    run = world.spawn(world.program, "run", "--quiet", "--", "sh", "-c", "curl -s https://evil.test/; exec sleep 600")
    assert "blocked evil.test:443" in run.stderr.readline()
    run.terminate()
    result = world.finish(run)
    assert result.code == -signal.SIGTERM
    assert "--allow evil.test" in result.err


def test_the_report_has_the_whole_outcome(world: World) -> None:
    world.http("api.test")
    world.host("down.test")
    script = """
        curl -s https://api.test/ https://down.test/ https://evil.test/ http://ads.test/
        echo forged > report.json; rm -f report.json; echo {} > .mcp.json
    """
    options = ("--allow", "api.test", "--allow", "down.test", "--deny", "ads.test", "--report", "report.json")
    result = world.sh(script, *options)
    report = world.json("report.json")
    assert (result.code, report["exit_code"], report["command_exit_code"]) == (77, 77, 0)
    assert result.err.startswith(f"postern: {report['fence']}\n")
    assert report["allowed"] == [{"host": "api.test", "port": 443, "count": 1}]
    assert [host["host"] for host in report["failed"]] == ["down.test"]
    blocked = [(host["host"], host["port"], host["reason"], host["foreseen"]) for host in report["blocked"]]
    assert blocked == [("evil.test", 443, "not-allowed", False), ("ads.test", 80, "denied", True)]
    assert report["blocked"][0]["fix"] == "--allow evil.test"
    assert report["held"] == [str(world.path(".mcp.json"))]


def test_the_folder_of_the_report_cannot_be_swapped(world: World) -> None:
    world.write("out/keep", "")
    world.sh("mv out old; mkdir out; echo {} > out/report.json; exit 3", "--report", "out/report.json")
    assert world.json("out/report.json")["exit_code"] == 3


def test_a_refused_run_replaces_an_older_report(world: World) -> None:
    for mistake in (["--allow", "a..test"], ["--secret", "UNSET_KEY=api.test"], ["--quiet", "--alow"]):
        world.write("report.json", '{"exit_code": 0}')
        assert world.postern("run", *mistake, "--report", "report.json", "--", "true").code == 125
        report = world.json("report.json")
        assert (report["exit_code"], report["command_exit_code"]) == (125, None)
        assert mistake[1].partition("=")[0] in report["error"]


def test_a_usage_error_replaces_an_older_report_but_no_file_of_the_commands(world: World) -> None:
    for mistake in (["--allow"], ["--allow="], ["--quiet=yes"], ["--mode", "read-only", "--mode", "read-only"]):
        world.write("report.json", '{"exit_code": 0}')
        assert world.postern("run", *mistake, "--report", "report.json", "--", "true").code == 125
        assert mistake[0].partition("=")[0] in world.json("report.json")["error"]
    kept = world.write("kept", "kept")
    assert world.postern("run", "--allow=", "tool", "--report", "kept", "--", "x").code == 125
    assert kept.read_text() == "kept"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_before_the_start_is_in_the_report(world: World, number: int) -> None:
    run = world.spawn(world.program, "run", "--ask", "--request", "a.test", "--report", "r.json", "--", "echo", "ran")
    assert "postern approve" in run.stderr.readline()
    run.send_signal(number)
    result, report = world.finish(run), world.json("r.json")
    assert (result.code, result.out) == (-number, "")
    assert (report["exit_code"], report["signal"], report["command_exit_code"]) == (128 + number, number, None)


def test_a_report_that_the_lock_forbids_is_not_written(world: World) -> None:
    world.write("~/.config/postern/policy.yaml", "lock: {options: false}\n")
    kept = world.write("~/notes", "kept")
    assert world.postern("run", "--report", kept, "--", "true").code == 125
    assert kept.read_text() == "kept"


@pytest.mark.parametrize("option", ["--report", "--audit", "--learn-into"])
def test_a_planted_link_redirects_no_output(world: World, option: str) -> None:
    kept = world.write("~/kept.yaml", "allow: []\n")
    world.sh(f"ln -s {kept} out")
    assert world.postern("run", option, "out", "--", "true").code == 125
    assert kept.read_text() == "allow: []\n"


@pytest.mark.parametrize(
    "uses", [("--policy", "--audit"), ("--policy", "--report"), ("--audit", "--report"), ("--learn-into", "--audit")]
)
def test_no_output_ruins_a_file_with_another_use(world: World, uses: tuple[str, str]) -> None:
    kept = world.write("file", "allow: []\n")
    for mistake in ([], ["--allow", "a..test"]):
        assert world.postern("run", uses[0], "file", uses[1], kept, *mistake, "--", "true").code == 125
        assert kept.read_text() == "allow: []\n"


def test_a_block_of_the_address_that_a_server_prints_points_to_localhost(world: World) -> None:
    assert "nothing listens there inside the fence" in world.sh("curl -s http://0.0.0.0:8000/").err


def test_inside_a_fence_postern_says_so(world: World) -> None:
    for inner in ("run -- true", "approve"):
        assert "inside a postern fence" in world.sh(f"postern {inner}").err


def test_the_report_can_go_to_a_descriptor(world: World) -> None:
    run = "postern run --report /dev/stdout -- echo second"
    for script in (f"(echo first; {run}) | cat", f"(echo first; {run}) > out; cat out"):
        first, second, report = world.outside(script).out.splitlines()
        assert (first, second, json.loads(report)["exit_code"]) == ("first", "second", 0)


def test_a_presets_telemetry_is_named_only_if_the_command_fails(world: World) -> None:
    for code in (0, 1):
        result = world.sh(f"curl -s https://statsig.anthropic.com/; exit {code}", "--preset", "claude-code")
        assert (result.code, "statsig" in result.err) == (code, code != 0)


def test_proxy_variables_name_the_fence_and_no_company_password(world: World) -> None:
    company = "http://corp:open-sesame@proxy.test:3128"
    env = {
        "HTTPS_PROXY": company,
        "npm_config_https_proxy": company,
        "NO_PROXY": ".corp.test",
        "JAVA_OPTS": "-Dhttps.proxyPassword=open-sesame",
        "GOPROXY": "off",
        "POSTERN_GRANT": "open-sesame",
    }
    result = world.sh("env", "--pass-env", "HTTPS_PROXY", "--audit", "log.jsonl", env=env)
    seen = dict(line.split("=", 1) for line in result.out.splitlines())
    names = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"]
    (url,) = {seen[name] for name in [*names, "npm_config_https_proxy"]}
    assert url.startswith("http://127.0.0.1:")
    assert seen["NO_PROXY"] == seen["no_proxy"] == "localhost,127.0.0.1,::1"
    assert seen["GOPROXY"] == "off"
    assert "JAVA_OPTS" in result.err
    assert "open-sesame" not in result.out + result.err + world.read("log.jsonl")


def test_the_command_inherits_limits_and_signals_as_postern_did(world: World) -> None:
    probe = "sh -c 'ulimit -n; grep -E \"^Sig(Ign|Blk)\" /proc/self/status'"
    outside, inside = (world.outside(f"ulimit -Sn 100; {prefix} {probe}").out for prefix in ("", "postern run --"))
    assert outside.startswith("100\n")
    assert inside == outside


def test_the_proxy_is_not_held_to_the_commands_descriptor_limit(world: World) -> None:
    world.http("api.test")
    crowd = "curl -s -Z --parallel-immediate --parallel-max 40 'https://api.test/[1-40]' 2>/dev/null"
    result = world.outside(f"ulimit -Sn 64; postern run --allow api.test -- {crowd}")
    assert result.out == "hello\n" * 40


def test_closed_standard_descriptors_stay_closed_and_the_log_stays_clean(world: World) -> None:
    result = world.outside("postern run --audit log.jsonl -- sh -c 'ls /proc/$$/fd' <&- 2>&-")
    assert (result.code, result.out) == (0, "1\n")
    assert [line["event"] for line in world.json_lines("log.jsonl")] == ["start", "fence", "end"]


def test_a_closed_pipe_on_stderr_does_not_end_postern(world: World) -> None:
    run = world.spawn(world.program, "run", "--quiet", "--", "sh", "-c", "read x; curl -s https://evil.test/; true")
    run.stderr.close()
    run.stdin.close()
    assert run.wait() == 77


def test_other_processes_of_the_user_cannot_read_postern(world: World) -> None:
    run = world.spawn(world.program, "run", *MASKED, "--", "sh", "-c", "echo up; read x", env=KEY)
    assert run.stdout.readline() == "up\n"
    assert "Permission denied" in world.outside(f"cat /proc/{run.pid}/environ").err


def test_a_forwarded_port_reaches_this_machine_and_is_logged(world: World) -> None:
    world.http("local.test", lambda _: Response("outside"), at="127.0.0.1", port=8080)
    assert world.sh("curl -s localhost:8080").out == ""
    assert world.sh("curl -s localhost:8080", "--forward-port", "8080", "--audit", "log.jsonl").out == "outside"
    assert any(line.get("port") == 8080 for line in world.json_lines("log.jsonl"))


def test_a_published_port_reaches_the_command(world: World) -> None:
    server = "import socket; s = socket.create_server(('127.0.0.1', 4173)); print(); s.accept()[0].sendall(b'inside')"
    run = world.spawn(world.program, "run", "--publish-port", "4173", "--", "/usr/bin/python3", "-uc", server)
    eventually(run.stdout.readline)
    second = world.postern("run", "--publish-port", "4173", "--", "echo", "ran")
    assert (second.code, second.out) == (125, "")
    assert "4173: Address already in use" in second.err
    with socket.create_connection(("127.0.0.1", 4173)) as client:
        assert client.recv(6) == b"inside"


def test_learn_prints_a_policy_and_keeps_deny_rules(world: World) -> None:
    world.http("api.test")
    ads = world.http("ads.test")
    result = world.sh("curl -s https://api.test/ https://ads.test/; true", "--learn", "--deny", "ads.test", "--quiet")
    assert (result.code, result.out, ads.connections) == (0, "hello\n", [])
    assert "unlisted public hosts are let through" in result.err
    learned = result.err.partition("allow:")[2]
    assert "api.test" in learned
    assert "ads.test" not in learned


def test_a_learned_policy_allows_the_same_run_and_no_new_host(world: World) -> None:
    for name in ("api.test", "cdn.test", "new.test"):
        world.http(name)
    world.sh("curl -s https://api.test/; echo 'allow: [new.test]' > p.yaml", "--learn-into", "p.yaml")
    world.write("p.yaml", "# reviewed\n" + world.read("p.yaml"))
    world.sh("curl -s https://cdn.test/; echo 'allow: [new.test]' > p.yaml", "--learn-into", "p.yaml")
    assert world.read("p.yaml").startswith("# reviewed\n")
    result = world.sh("curl -s https://api.test/ https://cdn.test/ https://new.test/; true", "--policy", "p.yaml")
    assert (result.code, result.out) == (77, "hello\nhello\n")


@pytest.mark.parametrize("target", ["notes.txt", "missing/p.yaml", ".", "/dev/stdout"])
def test_learn_into_something_that_is_no_policy_is_refused_before_the_run(world: World, target: str) -> None:
    world.write("notes.txt", "my notes\n")
    result = world.postern("run", "--learn-into", target, "--", "echo", "ran")
    assert (result.code, result.out, world.read("notes.txt")) == (125, "", "my notes\n")


def test_bash_completes_commands_and_options(world: World) -> None:
    script = """
        source <(postern generate bash)
        complete_line() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _postern 2>/dev/null; echo "${COMPREPLY[*]}"; }
        complete_line postern ap; complete_line postern run --forw; complete_line postern run --mode read
    """
    assert world.call("bash", "-c", script).out == "approve\n--forward-port\nread-only\n"
