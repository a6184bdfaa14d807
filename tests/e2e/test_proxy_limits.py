"""Size and number cost the proxy bounded memory, and running out is a quick refusal."""

import contextlib
import re
import socket
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
import wire
from harness import SECRET, Request, Response, World

MASKED = ("--allow", "api.test", "--secret", "API_KEY=api.test")
KEY = {"API_KEY": SECRET}


def resident_kib(pid: int, measure: str = "VmHWM") -> int:
    return int(re.findall(rf"{measure}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def growth_kib(world: World, script: str) -> tuple[str, int]:
    """The script's one line of output, and by how much it raised postern's peak memory."""
    steps = f"curl -s https://api.test/; read x; {script}; read x"
    run = world.spawn(world.program, "run", *MASKED, "--", "sh", "-c", steps, env=KEY)
    assert run.stdin
    assert run.stdout
    run.stdout.readline()
    before = resident_kib(run.pid)
    print(file=run.stdin, flush=True)
    return run.stdout.readline().strip(), resident_kib(run.pid) - before


def sized(request: Request) -> Response:
    def megabytes() -> Iterator[bytes]:
        yield from [bytes(1 << 20)] * 200

    if request.path == "/down":
        return Response(megabytes())
    if request.path == "/up":
        time.sleep(1)
    return Response(f"{sum(map(len, request.chunks))}\n")


@pytest.mark.unsanitized
@pytest.mark.parametrize("version", ["--http1.1", "--http2"])
@pytest.mark.parametrize(
    "script",
    [
        "curl -s {} https://api.test/down | (sleep 1; wc -c)",
        "head -c 200M /dev/zero | curl -s {} -T - https://api.test/up",
    ],
    ids=["down", "up"],
)
def test_a_stalled_reader_costs_no_memory(world: World, script: str, version: str) -> None:
    world.http("api.test", sized, stream=True)
    size, growth = growth_kib(world, script.format(version))
    assert (size, growth < 64 * 1024) == (str(200 << 20), True), growth


def test_a_client_that_sends_requests_and_never_reads_is_held_back(world: World) -> None:
    def client() -> None:
        connection = wire.proxy()
        connection.settimeout(1)
        with pytest.raises(TimeoutError):
            for _ in range(5000):
                connection.sendall(b"GET http://evil.test/ HTTP/1.1\r\nHost: evil.test\r\n\r\n" * 1000)

    assert wire.inside(world, client, "--deny", "evil.test", "--audit", "/dev/null").code == 0


def test_with_no_descriptors_left_clients_are_refused_and_then_served_again(world: World) -> None:
    world.http("api.test")
    world.write(
        "crowd.py",
        """
        import time, wire
        def status():
            try:
                connection = wire.proxy()
                connection.sendall(b"GET http://api.test/ HTTP/1.1\\r\\nHost: api.test\\r\\n\\r\\n")
                return wire.reply(connection)[0]
            except ConnectionError:
                return 503
        crowd = []
        for _ in range(90):
            try: crowd.append(wire.proxy())
            except ConnectionError: pass
        print(status())
        crowd.clear()
        print(any(status() == 200 or time.sleep(0.1) for _ in range(50)))
        """,
    )
    world.write("wire.py", Path(wire.__file__).read_bytes())
    result = world.outside("ulimit -n 100; postern run --allow api.test -- python3 crowd.py")
    assert (result.out, "descriptors" in result.err) == ("503\nTrue\n", True)


def test_past_the_table_of_names_lookups_fail_and_say_so(world: World) -> None:
    def client() -> None:
        resolver = socket.socket(type=socket.SOCK_DGRAM)
        resolver.connect(("127.0.0.1", 53))
        resolver.settimeout(wire.PATIENCE)

        def code(number: int) -> int:
            resolver.send(b"id\1\0\0\1\0\0\0\0\0\0\6n%05d\4test\0\0\1\0\1" % number)
            return resolver.recv(512)[3] & 15

        assert not any(code(number) for number in range(65536))
        assert (code(65536), code(7)) == (2, 0)

    assert "65536 names" in wire.inside(world, client, timeout=120).err


@pytest.mark.slow
def test_a_million_mixed_requests_leave_memory_and_descriptors_where_they_began(world: World) -> None:
    world.write(
        "~/origin.js",
        """
        const pem = require('fs').readFileSync(process.argv[2]);
        const answer = (request, reply) => request.resume().on('end', () => reply.end('x'.repeat(1000)));
        require('http').createServer(answer).listen(80, process.argv[3]);
        require('http2').createSecureServer({key: pem, cert: pem, allowHTTP1: true}, answer)
            .listen(443, process.argv[3], () => console.log('up'));
        """,
    )
    address = world.host("api.test")
    world.dns.records["cdn.test"] = world.dns.records["api.test"]
    pem = world.write("~/origin.pem", world.ca.issue("api.test", "cdn.test").read_bytes())
    with world.network.far_side():
        origin = world.spawn("node", world.path("~/origin.js"), pem, address, user=0)
    assert origin.stdout
    assert origin.stdout.readline() == "up\n"
    loads = (
        '-n 90000 -c 8 -m 16 -H "authorization: Bearer $API_KEY" https://api.test/',
        "-n 40000 -c 16 --h1 -d wire.py https://api.test/",
        "-n 40000 -c 16 --h1 http://api.test/",
        "-n 30000 -c 200 https://cdn.test/",
    )
    blocks = "curl -s -o /dev/null 'https://evil.test/[1-200]'"
    lap = "; ".join(f"h2load {load} | grep -c ' 0 failed'" for load in loads)
    world.write("wire.py", Path(wire.__file__).read_bytes())
    script = f"for lap in 1 2 3 4 5; do echo $({lap}; {blocks}); read x; done"
    options = (*MASKED, "--allow", "cdn.test", "--audit", "/dev/null")
    run = world.spawn(world.program, "run", *options, "--", "sh", "-c", script, env=KEY)
    assert run.stdin
    assert run.stdout
    held = []
    for _ in range(5):
        assert run.stdout.readline() == "1 1 1 1\n"
        time.sleep(0.5)
        held.append((resident_kib(run.pid, "VmRSS"), len(list(Path(f"/proc/{run.pid}/fd").iterdir()))))
        print(file=run.stdin, flush=True)
    assert held[-1][0] < held[0][0] + 4096, held
    assert held[-1][1] <= held[0][1] + 4, held


@pytest.mark.unsanitized
def test_endless_input_is_refused_under_a_memory_cap(world: World) -> None:
    world.http("api.test")
    world.write("wire.py", Path(wire.__file__).read_bytes())
    world.write(
        "endless.py",
        """
        import wire
        post = b"POST http://api.test/ HTTP/1.1\\r\\nHost: api.test\\r\\n"
        chunked = post + b"Transfer-Encoding: chunked\\r\\n\\r\\n"
        for start, filler in ((b"GET /", b"a"), (post, b"A: b\\r\\n"),
                              (chunked + b"1;", b"a"), (chunked + b"0\\r\\n", b"A: b\\r\\n")):
            connection = wire.proxy()
            connection.sendall(start)
            for _ in range(100):
                connection.sendall(filler * ((1 << 20) // len(filler)))
            print(wire.reply(connection)[0])
        """,
    )
    result = world.outside("ulimit -d 65536; postern run --allow api.test -- python3 endless.py")
    assert (result.code, result.out) == (77, "431\n" * 4)


def test_thousands_of_silent_connections_stay_open(world: World) -> None:
    world.http("api.test")

    def client() -> None:
        import resource

        resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
        crowd = [wire.proxy() for _ in range(2000)]
        for connection in (crowd[-1], crowd[0]):
            connection.sendall(b"GET http://api.test/ HTTP/1.1\r\nHost: api.test\r\n\r\n")
            assert wire.reply(connection)[0] == 200

    wire.inside(world, client, "--allow", "api.test")


def test_an_http2_client_that_floods_and_never_reads_is_cut_off(world: World) -> None:
    def client() -> None:
        connection = wire.tls("api.test", protocol="h2")
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0")
        request = b"\0\0\x0e\1\4%s\x83\x87\x84\x01\x09evil.test"
        connection.settimeout(3)
        with contextlib.suppress(OSError):  # once cut off, it is read no more, or its bytes are dropped
            for first in range(1, 4_000_000, 20_000):
                connection.sendall(b"".join(request % n.to_bytes(4, "big") for n in range(first, first + 20_000, 2)))

    assert "Flooding" in wire.inside(world, client, *MASKED, env=KEY, timeout=60).err
