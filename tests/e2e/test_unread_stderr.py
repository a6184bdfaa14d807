"""A stderr that nobody reads holds up neither the traffic nor the exit."""

import contextlib
import os
import socket

import pytest
from harness import World


@pytest.mark.parametrize("kind", ["pipe", "socket"])
def test_a_full_stderr(world: World, kind: str) -> None:
    world.http("api.test")
    reader, writer = os.pipe() if kind == "pipe" else (end.detach() for end in socket.socketpair())
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, b"x" * 4096)
    os.set_blocking(writer, True)
    script = "curl -s https://evil.test/; curl -s https://api.test/"
    result = world.postern("run", "--allow", "api.test", "--", "sh", "-c", script, stderr=writer)
    os.close(writer)
    with open(reader, "rb") as unread:
        said = unread.read()
    assert (result.code, result.out) == (77, "hello\n")
    assert kind == "socket" or b"blocked evil.test" in said
