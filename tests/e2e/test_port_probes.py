"""On a port that carries no HTTP, connect() succeeds only if the host is allowed and has answered."""

import errno
import socket

import pytest
from fence_support import LANDLOCK_CREATE_RULESET, without_call
from harness import World


def greet(client: socket.socket) -> None:
    client.sendall(b"banner")


@pytest.mark.parametrize("landlock", [True, False])
@pytest.mark.parametrize("at", ["public", "public6"])
def test_connect_tells_the_truth(world: World, at: str, landlock: bool) -> None:
    origin = world.tcp("db.test", 5432, greet, at=at)
    blocked = world.tcp("db.test", 5433, greet, at=origin.address)
    rule = f"[{origin.address}]" if at == "public6" else "db.test"
    host = origin.address if at == "public6" else "db.test"
    script = world.write(
        "probe.py",
        f"""
        import socket
        for timeout in (None, 30):
            for port in (5432, 5433, 5434):
                try: print(socket.create_connection(({host!r}, port), timeout).recv(9).decode())
                except ConnectionRefusedError as error: print("shut" if error.__traceback__.tb_next else "late")""",
    )
    kernel = [] if landlock else without_call(world, LANDLOCK_CREATE_RULESET, errno.ENOSYS)
    options = ("--allow", f"{rule}:5432", "--allow", f"{rule}:5434", "--report", "report.json")
    result = world.call(*kernel, "postern", "run", *options, "--", "/usr/bin/python3", script)
    assert (result.code, result.out.split()) == (77, ["banner", "shut", "shut"] * 2)
    assert (len(origin.connections), blocked.connections) == (2, [])
    report = world.json("report.json")
    counts = {kind: [(one["port"], one["count"]) for one in report[kind]] for kind in ("allowed", "blocked", "failed")}
    assert counts == {"allowed": [(5432, 2)], "blocked": [(5433, 2)], "failed": [(5434, 2)]}


def test_a_blocked_probe_names_its_process(world: World) -> None:
    world.postern("run", "--audit", "log", "--", "bash", "-c", "exec 3<>/dev/tcp/evil.test/22")
    [block] = [line for line in world.json_lines("log") if line["event"] == "block"]
    assert (block["host"], block["process"]["command"][0]) == ("evil.test", "bash")


def test_a_probe_by_a_command_that_ends_at_once_is_recorded(world: World) -> None:
    source = (
        "import os, socket; s = socket.socket(); s.setblocking(False); s.connect_ex(('evil.test', 22)); os._exit(0)"
    )
    assert world.python(source).code == 77


def test_many_connections_at_once(world: World) -> None:
    world.tcp("db.test", 5432, greet)
    source = """
        import asyncio
        async def one(): return await (await asyncio.open_connection("db.test", 5432))[0].read()
        async def all(): return await asyncio.gather(*(one() for _ in range(50)))
        print(asyncio.run(all()).count(b"banner"))"""
    assert world.python(source, "--allow", "db.test:5432").out == "50\n"


@pytest.mark.parametrize(("verdict", "outcome"), [("true", "banner"), ("false", "shut")])
def test_connect_waits_for_an_approval(world: World, verdict: str, outcome: str) -> None:
    world.tcp("db.test", 5432, greet)
    script = "bash -c 'exec 3<>/dev/tcp/db.test/5432 && cat <&3' 2>/dev/null || printf shut"
    assert world.sh(script, "--reviewer", f"/bin/{verdict}").out == outcome
