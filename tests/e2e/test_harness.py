"""The harness keeps its promises. Without that, a test of a block could pass for the wrong reason."""

import socket
from pathlib import Path

import pytest
from harness import SILENT_ADDRESS, Authority, Request, Response, World


def test_there_is_no_route_out(world: World) -> None:
    routes = world.outside("ip route; ip -6 route").out
    assert "eth0" in routes
    assert "default" not in routes


def test_commands_run_without_privilege(world: World) -> None:
    result = world.outside("id -un; touch file && pwd; grep CapEff /proc/self/status")
    assert result.out.split() == ["tester", "/home/tester/project", "CapEff:", "0" * 16]


@pytest.mark.root
def test_commands_run_as_root_on_request(world: World) -> None:
    assert world.outside("id -u").out == "0\n"


@pytest.mark.parametrize("turn", range(2))
def test_each_test_starts_afresh(world: World, turn: int) -> None:
    assert not Path("/etc/postern").exists()
    assert not world.path("~/left").exists()
    assert world.outside("getent hosts api.test").code == 2
    world.write("/etc/postern/policy.yaml", "")
    world.write("~/left", str(turn))
    world.http("api.test")


@pytest.mark.parametrize("at", ["public", "public6", "private", "loopback"])
def test_origins_answer_and_record(world: World, at: str) -> None:
    if at == "public6" and not world.network.has_ipv6:
        pytest.skip("this kernel has no IPv6")
    origin = world.http("api.test", at=at)
    assert world.outside("curl -sS http://api.test/a; curl -sS -d x=1 https://api.test/b").out == "hello\n" * 2
    assert [(r.target, r.tls, r.body) for r in origin.requests] == [("/a", False, b""), ("/b", True, b"x=1")]
    assert (origin.connections, origin.server_names) == ([80, 443], ["api.test"])
    assert set(world.dns.lookups) == {"api.test"}


@pytest.mark.parametrize(("protocol", "version"), [("http/1.1", "1.1"), ("h2", "2")])
def test_large_bodies_stream(world: World, protocol: str, version: str) -> None:
    def twice(request: Request) -> Response:
        return Response(iter([request.body] * 2), trailers={"X-End": "yes"})

    origin = world.http("api.test", twice, protocols=[protocol])
    result = world.outside("head -c 300000 /dev/zero | curl -sS -T - -D head https://api.test/ | wc -c")
    assert (result.out, origin.requests[0].version) == ("600000\n", version)
    assert "x-end: yes" in world.read("head").lower()


def test_a_new_authority_is_not_trusted(world: World) -> None:
    stranger = Authority()
    world.tcp("raw.test", 443, lambda c: c.sendall(b"HTTP/1.0 200 OK\r\n\r\n"), tls=stranger.context("raw.test"))
    assert world.outside("curl https://raw.test/").code == 60


def test_the_silent_address_never_answers(world: World) -> None:
    with pytest.raises(TimeoutError):
        socket.create_connection((SILENT_ADDRESS, 80), timeout=0.2)


def test_a_terminal_is_the_controlling_one(world: World) -> None:
    terminal = world.terminal("sh", "-c", "echo name? >/dev/tty; read name; echo hi $name; exit 3")
    terminal.expect("name?")
    terminal.type("you\n")
    terminal.expect("hi you")
    assert terminal.wait() == 3
