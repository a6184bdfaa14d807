"""The audit log of `postern run`, and what happens when it, or postern, fails under a running command."""

import contextlib
import datetime
import json
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import SECRET, Request, Response, World, eventually, live_processes, machine

LOGS = "~/.local/state/postern/audit"
MASKED = ("--allow", "api.test", "--secret", "API_KEY=api.test")
KEY = {"API_KEY": SECRET}


@pytest.fixture
def small_disk(world: World) -> Iterator[Path]:
    folder = world.path("~/disk")
    folder.mkdir()
    machine.mount("tmpfs", folder, "size=16k,mode=777")
    yield folder
    machine.unmount(folder)


def fill(folder: Path) -> None:
    with contextlib.suppress(OSError):
        (folder / "filler").write_bytes(bytes(1 << 16))


def test_the_log_tells_a_run_from_start_to_end_without_secrets(world: World) -> None:
    world.http("api.test")
    world.write("copy", SECRET.encode())
    script = f"""
        curl -s -H "Authorization: Bearer $API_KEY" "https://api.test/v1?code=$((6 * 7))hush" # {SECRET}
        curl -s "https://api.test/$(cat copy)" https://evil.test/; true
    """
    world.sh(script, *MASKED, env=KEY)
    (log,) = world.path(LOGS).iterdir()
    lines = world.json_lines(log)
    assert [line["event"] for line in lines] == ["start", "fence", "contact", "request", "request", "block", "end"]
    assert len({line["run"] for line in lines}) == 1
    assert all(datetime.datetime.fromisoformat(line["time"]).tzinfo for line in lines)
    assert (lines[0]["version"], lines[0]["command"][0], lines[0]["cwd"]) == (1, "sh", str(world.work))
    assert "allow: api.test (--allow)" in lines[0]["policy"]
    assert {"path": "/v1", "status": 200, "secrets": ["API_KEY"], "rule": "api.test"}.items() <= lines[3].items()
    assert (lines[-1]["exit_code"], lines[-1]["command_exit_code"]) == (77, 0)
    assert SECRET not in log.read_text()
    assert "42hush" not in log.read_text()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (log, log.parent)] == [0o600, 0o700]


def test_credentials_that_the_shell_put_in_the_command_stay_out_of_the_log(world: World) -> None:
    words = [
        "Bearer undeclared-0123456789",
        "https://me:hunter2@a.test:8443/x@y",
        "https://a.test:8443/x@y",
        "/my/key.pem",
    ]
    env = {"OTHER_TOKEN": "undeclared-0123456789", "KEY_FILE": "/my/key.pem"}
    world.postern("run", "--audit", "log.jsonl", "--", "true", *words, env=env)
    logged = world.json_lines("log.jsonl")[0]["command"][1:]
    assert logged == ["Bearer [value of OTHER_TOKEN]", "https://[login]@a.test:8443/x@y", *words[2:]]


def test_labelled_credentials_in_the_command_stay_out_of_the_log(world: World) -> None:
    script = "curl -u me:hunter22 -H 'Authorization: Bearer hunter22' --password=hunter22; A_TOKEN=hunter22 make --key"
    plain = ["--key", "./my/key.pem", "-u", "1000:1000", "--token-", "--verbose", "https://a.test/token:123456"]
    world.postern("run", "--audit", "log.jsonl", "--", "true", script, "-H", "X-Api-Key: hunter22", *plain)
    logged = world.json_lines("log.jsonl")[0]["command"]
    assert logged[1:] == [script.replace("hunter22", "[credential]"), "-H", "X-Api-Key: [credential]", *plain]


def test_a_host_is_on_record_before_it_is_looked_up(world: World) -> None:
    logged = []
    world.http("api.test")
    world.dns.before_answer = lambda *_: logged.append(world.json_lines("log.jsonl")[-1])
    world.sh("curl -s https://api.test/", "--allow", "api.test", "--audit", "log.jsonl")
    assert (logged[0]["event"], logged[0]["host"]) == ("contact", "api.test")


def test_lines_are_written_while_the_command_is_idle(world: World) -> None:
    world.http("api.test")
    options = ("--allow", "api.test", "--audit", world.write("log.jsonl", ""))
    world.spawn(world.program, "run", *options, "--", "sh", "-c", "curl -s http://api.test/; read x")
    eventually(lambda: '"event":"request"' in world.read("log.jsonl"))


def test_concurrent_runs_share_a_log_without_mixing_lines(world: World) -> None:
    url = f"http://evil.test/{'x' * 1500}/[1-100]"
    runs = [world.spawn(world.program, "run", "--", "curl", "-so", "/dev/null", url) for _ in range(4)]
    assert [world.finish(run).code for run in runs] == [77] * 4
    lines = [line for log in world.path(LOGS).iterdir() for line in world.json_lines(log)]
    assert sum(line["event"] == "block" for line in lines) == 400


def test_the_log_can_go_to_a_descriptor_that_postern_was_given(world: World) -> None:
    result = world.postern("run", "--quiet", "--audit", "/dev/stderr", "--", "true")
    assert [json.loads(line)["event"] for line in result.err.splitlines()] == ["start", "fence", "end"]
    result = world.postern("run", "--audit", "/dev/fd/3", "--", "echo", "ran")
    assert (result.code, result.out) == (125, "")


def test_old_logs_are_deleted_as_the_policy_says(world: World) -> None:
    world.write("~/.config/postern/policy.yaml", "audit: {keep_days: 7}\n")
    for name, days in {"2020-01-01.jsonl": 8, "2020-01-02.jsonl": 6, "mine.jsonl": 8}.items():
        os.utime(world.write(f"{LOGS}/{name}", ""), (time.time() - days * 86400,) * 2)
    world.sh("true")
    kept = {path.name for path in world.path(LOGS).iterdir()}
    assert {"2020-01-02.jsonl", "mine.jsonl"} < kept
    assert "2020-01-01.jsonl" not in kept


def test_without_a_log_the_command_does_not_run(world: World, small_disk: Path) -> None:
    fill(small_disk)
    for options, env in [
        (["--audit", str(small_disk / "log")], {}),
        (["--audit", "missing/log"], {}),
        ([], {"XDG_STATE_HOME": "/usr/state"}),
    ]:
        result = world.postern("run", *options, "--", "echo", "ran", env=env)
        assert (result.code, result.out) == (125, "")
        assert "audit log" in result.err


def test_a_disk_that_fills_up_stops_the_command_and_its_traffic(world: World, small_disk: Path) -> None:
    def answer(_: Request) -> Response:
        fill(small_disk)
        return Response()

    world.http("api.test", answer)
    other = world.http("other.test")
    log = small_disk / "log"
    script = f"curl -s http://api.test/{'x' * 2000}/[1-3]; curl -s http://other.test/; sleep 600"
    result = world.sh(script, "--allow", "api.test", "--allow", "other.test", "--audit", log, "--report", "r.json")
    assert (result.code, world.json("r.json")["exit_code"], other.connections) == (125, 125, [])
    assert f"cannot write the audit log {log}: No space left on device" in result.err

    (small_disk / "filler").unlink()
    world.sh("true", "--audit", log)
    assert json.loads(log.read_text().splitlines()[-3])["event"] == "start"


def test_a_limit_on_file_size_is_an_error_like_any_other(world: World) -> None:
    result = world.outside("ulimit -f 0; postern run --audit log.jsonl -- echo ran")
    assert (result.code, result.out) == (125, "")
    assert "File too large" in result.err


def test_killing_postern_ends_the_command_and_leaves_its_hosts_on_record(world: World) -> None:
    world.http("api.test")
    world.write("report.json", '{"exit_code": 0}')
    options = ("--allow", "api.test", "--audit", "log.jsonl", "--report", "report.json")
    run = world.spawn(world.program, "run", *options, "--", "sh", "-c", "curl -s https://api.test/; sleep 601")
    assert run.stdout.readline() == "hello\n"
    run.kill()
    eventually(lambda: not live_processes("sleep 601"))
    assert any(line.get("host") == "api.test" for line in world.json_lines("log.jsonl"))
    assert world.read("report.json") == ""


@pytest.mark.unsanitized
def test_too_few_descriptors_never_end_in_a_quiet_success(world: World) -> None:
    world.http("api.test")
    outcomes = set()
    for limit in range(4, 48, 3):
        result = world.outside(f"ulimit -n {limit}; exec postern run --allow api.test -- curl -fsm 20 http://api.test/")
        assert (result.code == 0) == (result.out == "hello\n")
        outcomes.add(result.code)
    assert {0, 125} <= outcomes


@pytest.mark.slow
def test_a_thousand_launches_leave_nothing_behind(world: World) -> None:
    def traces() -> list[object]:
        places = [Path("/tmp"), Path("/var/tmp"), Path("/dev/shm"), Path("/run"), world.home]
        files = {path for place in places for path in place.rglob("*") if path.suffix != ".jsonl"}
        return [files, Path("/proc/self/mountinfo").read_text(), set(Path("/proc").glob("[0-9]*"))]

    launch = "postern run --quiet --preset pypi " + " ".join(MASKED) + " -- true"
    assert world.outside(launch, env=KEY).code == 0
    before = traces()
    result = world.outside(f"for i in $(seq 1000); do {launch} || exit; done", env=KEY, timeout=600)
    assert (result.code, result.err) == (0, "")
    assert traces() == before
    assert sum(log.read_text().count('"event":"end"') for log in world.path(LOGS).iterdir()) == 1001
