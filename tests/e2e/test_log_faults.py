"""A log that is deleted or flooded loses no host and no total."""

import json
import shutil
from pathlib import Path

import gateways
import pytest
from harness import World, eventually


def blocked_counts(world: World, *logs: str) -> dict[str, int]:
    return {host["host"]: host["blocked"] for host in json.loads(world.postern("audit", "--json", *logs).out)["hosts"]}


def remove_folder(folder: Path) -> None:
    """At one stroke, or postern could make its log again in the middle."""
    shutil.rmtree(folder.rename(folder.with_name("removed")))


@pytest.mark.parametrize("options", [(), ("--audit", "log.jsonl")])
def test_a_deleted_log_is_made_again(world: World, options: tuple) -> None:
    world.http("api.test")
    script = "curl -s https://api.test/; read go; curl -s https://api.test/ https://evil.test/"
    run = world.spawn(world.program, "run", "--allow", "api.test", *options, "--", "sh", "-c", script)
    assert run.stdout.readline() == "hello\n"
    if options:
        world.path("log.jsonl").unlink()
    else:
        remove_folder(world.path("~/.local/state/postern"))
    world.finish(run)
    summary = json.loads(world.postern("audit", "--json", *options[1:]).out)
    assert [host["host"] for host in summary["hosts"]] == ["evil.test", "api.test"]
    assert (summary["runs"][0]["command"].startswith("sh -c"), summary["runs"][0]["exit_code"]) == (True, 56)


def test_a_deleted_log_that_cannot_be_made_again_stops_the_run(world: World) -> None:
    api = world.http("api.test")
    world.outside("mkdir ~/logs")
    options = ("--allow", "api.test", "--audit", str(world.path("~/logs/log.jsonl")))
    run = world.spawn(world.program, "run", *options, "--", "sh", "-c", "echo up; read go; curl -s https://api.test/")
    assert run.stdout.readline() == "up\n"
    remove_folder(world.path("~/logs"))
    assert (world.finish(run).code, api.requests) == (125, [])


def test_a_loop_of_blocks_is_counted_while_it_runs(world: World) -> None:
    script = "curl -s 'http://evil.test/[1-1500]' http://other.test/ >/dev/null; echo done; read go"
    run = world.spawn(world.program, "run", "--audit", "log.jsonl", "--", "sh", "-c", script)
    assert run.stdout.readline() == "done\n"
    eventually(lambda: blocked_counts(world, "log.jsonl") == {"evil.test": 1500, "other.test": 1})
    world.finish(run)
    assert len(world.json_lines("log.jsonl")) < 120


def test_a_gateway_counts_blocks_and_survives_the_loss_of_its_log(world: World) -> None:
    gateways.prepare(world, "allow: [api.test]")
    gateway = gateways.serve(world, keys="")
    world.path("3128.jsonl").unlink()
    world.outside(f"curl -s -x {gateway.url} 'http://evil.test/[1-1500]' >/dev/null")
    gateways.stop(world, gateway)
    lines = world.json_lines("3128.jsonl")
    assert (lines[0]["event"], lines[-1]["event"], len(lines) < 220) == ("start", "end", True)
    assert blocked_counts(world, "3128.jsonl") == {"evil.test": 1500}
