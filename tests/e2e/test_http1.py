"""HTTP/1.1 through a terminated host and through the plain proxy."""

import hashlib
import os
import random
import socket
import threading
from collections.abc import Callable, Iterator

import pytest
import wire
from harness import SECRET, Request, Response, World

MASKED = ("--allow", "api.test", "--secret", "API_KEY=api.test")
KEY = {"API_KEY": SECRET}


def writes(reply: bytes) -> Callable[[Request], None]:
    def handler(request: Request) -> None:
        assert request.connection
        request.connection.sendall(reply)

    return handler


def digest(request: Request) -> Response:
    return Response(hashlib.sha256(request.body).hexdigest())


def test_requests_share_one_origin_connection(world: World) -> None:
    api = world.http("api.test")
    result = world.sh(
        "for i in 1 2 3; do curl -sS --http1.1 https://api.test/ https://api.test/; done", *MASKED, env=KEY
    )
    assert (result.code, result.out, len(api.connections)) == (0, "hello\n" * 6, 1)


def test_target_and_fields_pass_byte_for_byte_but_hop_by_hop_ones_stay(world: World) -> None:
    api = world.http("api.test")

    def client() -> None:
        connection = wire.proxy()
        connection.sendall(
            b"GET http://API.test/@a%2fb//../%7e|?x=%2F&y HTTP/1.1\r\nHost: other.test\r\nX-MiXed: 1\r\nX-MiXed: 2\r\n"
            b"Proxy-Authorization: Basic eDp5\r\nProxy-Connection: keep-alive\r\nConnection: X-Hop\r\nX-Hop: 1\r\n\r\n"
        )
        assert wire.reply(connection) == (200, b"hello\n")

    wire.inside(world, client, "--allow", "api.test")
    assert api.requests[0].target == "/@a%2fb//../%7e|?x=%2F&y"
    assert api.requests[0].headers.items() == [("Host", "API.test"), ("X-MiXed", "1"), ("X-MiXed", "2")]


def test_an_https_url_may_be_sent_to_the_proxy_whole(world: World) -> None:
    api = world.http("api.test")

    def client() -> None:
        connection = wire.proxy()
        login = f"Authorization: Bearer {os.environ['API_KEY']}"
        connection.sendall(f"GET https://api.test?q HTTP/1.1\r\nHost: api.test\r\n{login}\r\n\r\n".encode())
        assert wire.reply(connection)[0] == 200

    wire.inside(world, client, *MASKED, env=KEY)
    request = api.requests[0]
    assert (request.tls, request.target, request.headers["authorization"]) == (True, "/?q", f"Bearer {SECRET}")


@pytest.mark.parametrize("url", ["http://api.test/", "https://api.test/"])
def test_uploads_with_a_length_in_chunks_and_with_expect(world: World, url: str) -> None:
    world.http("api.test", digest)
    body = random.Random(1).randbytes(6_000_000)
    world.write("body", body)
    curl = f"curl -sS --http1.1 --expect100-timeout 60 -H 'Expect: 100-continue' {url}x"
    result = world.sh(f"{curl} -T body; {curl} -T - < body", *MASKED, env=KEY)
    assert result.out == hashlib.sha256(body).hexdigest() * 2


def test_trailers_pass_both_ways_and_never_join_the_head(world: World) -> None:
    api = world.http("api.test", lambda _: Response([b"body"], trailers={"X-Sum": "down"}))

    def client() -> None:
        connection = wire.tls("api.test")
        connection.sendall(
            b"POST / HTTP/1.1\r\nHost: api.test\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
            b"2;ext=1\r\nup\r\n0\r\nX-Sum: up\r\nHost: evil.test\r\n\r\n"
        )
        assert wire.rest(connection).endswith(b"body\r\n0\r\nX-Sum: down\r\n\r\n")

    wire.inside(world, client, *MASKED, env=KEY)
    request = api.requests[0]
    assert (request.body, request.trailers, request.headers["x-sum"]) == (b"up", {"x-sum": "up"}, None)


def test_an_event_arrives_before_the_next_is_sent(world: World) -> None:
    seen = threading.Event()

    def events() -> Iterator[bytes]:
        yield b"data: one\n\n"
        assert seen.wait(wire.PATIENCE)
        yield b"data: two\n\n"

    world.http("api.test", lambda _: Response(events(), headers={"Content-Type": "text/event-stream"}))
    run = world.spawn(world.program, "run", *MASKED, "--", "curl", "-sN", "https://api.test/", env=KEY)
    assert run.stdout
    assert run.stdout.readline() == "data: one\n"
    seen.set()
    assert run.stdout.read() == "\ndata: two\n\n"


@pytest.mark.parametrize("version", ["--http1.0", "--http1.1", "--http2"])
def test_replies_without_a_body_or_a_length(world: World, version: str) -> None:
    def handler(request: Request) -> Response | None:
        if request.path == "/hints":
            return writes(b"HTTP/1.1 103 Early\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nfinal")(
                request
            )
        if request.path == "/close":
            writes(b"HTTP/1.0 200 OK\r\n\r\nuntil-close")(request)
            request.connection.settimeout(0.1)
            request.connection.unwrap()
            return None
        return Response([b"chunks"], int(request.path[1:]), {"Content-Length": "9"} if request.path == "/304" else {})

    world.http("api.test", handler)
    curl = f"curl -sS {version} -w '[%{{http_code}}]'"
    urls = " ".join(f"https://api.test/{name}" for name in ("204", "304", "200", "hints", "close"))
    result = world.sh(f"{curl} -I -o /dev/null https://api.test/200 && {curl} {urls}", *MASKED, env=KEY)
    assert (result.code, result.out) == (0, "[200][204][304]chunks[200]final[200]until-close[200]")


@pytest.mark.parametrize("version", ["--http1.0", "--http1.1", "--http2"])
def test_a_cut_download_is_an_error(world: World, version: str) -> None:
    cuts = {
        "/length": b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\npart",
        "/chunks": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\npart\r\n",
        "/no-tls-goodbye": b"HTTP/1.1 200 OK\r\n\r\npart",
    }

    def handler(request: Request) -> None:
        writes(cuts[request.path])(request)
        socket.socket.shutdown(request.connection, socket.SHUT_RDWR)

    world.http("api.test", handler)
    script = f"for p in {' '.join(cuts)}; do curl -fs {version} -o /dev/null https://api.test$p || echo cut; done"
    result = world.sh(script, *MASKED, "--report", "report.json", env=KEY)
    assert result.out == "cut\n" * 3
    assert world.json("report.json")["failed"]


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        b"SSH-2.0-OpenSSH\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
        b"HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nConnection: upgrade\r\n\r\n",
        b"HTTP/1.1 102 Processing\r\n\r\n" * 200,
        b"HTTP/1.1 200 OK\r\n" + b"X-Filler: aaaaaaaaaa\r\n" * 10000 + b"\r\n",
    ],
    ids=["nothing", "ssh", "two-lengths", "gzip-coding", "unasked-upgrade", "endless-1xx", "endless-head"],
)
def test_nonsense_from_an_origin_is_a_failure_and_no_block(world: World, reply: bytes) -> None:
    world.http("api.test", writes(reply))
    result = world.sh("curl -s -o /dev/null -w '%{http_code}' http://api.test/", "--allow", "api.test")
    assert (result.code, result.out) == (0, "502")
    assert "api.test" in result.err.splitlines()[-1]


def test_bytes_after_a_reply_never_answer_the_next_request(world: World) -> None:
    def handler(request: Request) -> None:
        ok = b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n"
        writes(ok + b"real" + ok + b"fake")(request)
        wire.rest(request.connection)

    world.http("api.test", handler)
    assert world.sh("curl -sS http://api.test/ http://api.test/", "--allow", "api.test").out == "realreal"


def test_an_origin_cannot_pass_its_reply_off_as_a_block(world: World) -> None:
    world.http("api.test", lambda _: Response("no", 403, {"X-Postern-Reason": "denied"}))
    result = world.sh("curl -si http://api.test/", "--allow", "api.test")
    assert (result.code, "403" in result.out, "postern" in result.out.lower()) == (0, True, False)


@pytest.mark.parametrize(("method", "status", "times_sent"), [("GET", "200", 2), ("PUT", "200", 2), ("POST", "502", 1)])
def test_only_a_safe_request_is_sent_again(world: World, method: str, status: str, times_sent: int) -> None:
    api = world.http("api.test", lambda _: None if len(api.requests) == 2 else Response())
    curl = "curl -s -o /dev/null -w '%{http_code}'"
    result = world.sh(f"{curl} http://api.test/; {curl} -X {method} -d body http://api.test/", "--allow", "api.test")
    assert result.out == "200" + status
    assert [request.body for request in api.requests[1:]] == [b"body"] * times_sent


@pytest.mark.parametrize(("promise", "connections"), [("timeout=1, max=5", 2), ("max=5, timeout=900", 1), ("x", 1)])
def test_a_connection_is_not_used_when_its_origin_may_close_it(world: World, promise: str, connections: int) -> None:
    api = world.http("api.test", lambda _: Response("ok", headers={"Keep-Alive": promise}))
    result = world.sh("curl -sS -d x http://api.test/ http://api.test/", "--allow", "api.test")
    assert (result.out, len(api.connections)) == ("okok", connections)


def test_a_refusal_that_comes_before_the_upload_ends_arrives(world: World) -> None:
    def handler(request: Request) -> None:
        writes(b"HTTP/1.1 413 Too Large\r\nContent-Length: 3\r\n\r\nbig")(request)
        wire.rest(request.connection)

    world.http("api.test", handler, stream=True)

    def client() -> None:
        for host, status in ((b"api.test", 413), (b"evil.test", 403)):
            connection = wire.proxy()
            head = b"POST http://%s/ HTTP/1.1\r\nHost: x\r\nContent-Length: 30000000\r\n\r\n" % host
            connection.sendall(head + bytes(30_000_000))
            assert wire.reply(connection)[0] == status

    wire.inside(world, client, "--allow", "api.test")


def test_pipelined_requests_are_each_judged_and_answered_after_a_half_close(world: World) -> None:
    api = world.http("api.test")

    def client() -> None:
        connection = wire.proxy()
        for host in ["api.test", "evil.test"] * 20:
            connection.sendall(f"GET http://{host}/ HTTP/1.1\r\nHost: api.test\r\n\r\n".encode())
        connection.shutdown(socket.SHUT_WR)
        assert [wire.reply(connection)[0] for _ in range(40)] == [200, 403] * 20
        assert wire.rest(connection) == b""

    assert wire.inside(world, client, "--allow", "api.test").code == 77
    assert len(api.requests) == 20


def test_malformed_and_misdirected_requests_go_nowhere(world: World) -> None:
    api = world.http("api.test")

    def client() -> None:
        start = b"POST / HTTP/1.1\r\nHost: api.test\r\n"
        for request, status in {
            start + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n": 400,
            start + b"Transfer-Encoding: gzip\r\n": 501,
            start + b"Host: api.test\r\n": 400,
            start + b"Name : value\r\n": 400,
            start + b"Bare: line\nFeed: 1\r\n": 400,
            start + b"Big: " + b"a" * 140_000 + b"\r\n": 431,
            start + b"A: b\r\n" * 1001: 431,
            b"POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n": 400,
            b"GET / HTTP/1.1\r\n": 400,
            b"GET relative HTTP/1.1\r\nHost: api.test\r\n": 400,
            b"CONNECT evil.test:443 HTTP/1.1\r\nHost: api.test\r\n": 501,
            b"GET / HTTP/1.1\r\nHost: evil.test\r\n": 403,
            b"GET / HTTP/1.1\r\nHost: api.test:8443\r\n": 403,
            b"GET https://evil.test/ HTTP/1.1\r\nHost: api.test\r\n": 403,
        }.items():
            connection = wire.tls("api.test")
            connection.sendall(request + b"\r\n")
            answer = wire.head(connection)
            assert (int(answer[9:12]), b"X-Postern-Reason" in answer) == (status, True), request[:80]

    assert wire.inside(world, client, *MASKED, env=KEY).code == 77
    assert not api.requests


def test_a_websocket_carries_both_ways_and_passes_on_the_end(world: World) -> None:
    def handler(request: Request) -> None:
        assert request.headers["upgrade"] == "websocket"
        writes(b"HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n\x81\x02hi")(request)
        for _ in range(3):
            writes(b"\x81\x04" + wire.exactly(request.connection, 10)[6:])(request)

    world.http("api.test", handler, protocols=["h2", "http/1.1"])

    def client() -> None:
        connection = wire.tls("api.test")
        connection.sendall(b"GET / HTTP/1.1\r\nHost: api.test\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n")
        assert wire.head(connection).startswith(b"HTTP/1.1 101")
        assert wire.exactly(connection, 4) == b"\x81\x02hi"
        for word in (b"ping", b"pong", b"done"):
            connection.sendall(b"\x81\x84\0\0\0\0" + word)
            assert wire.exactly(connection, 6) == b"\x81\x04" + word
        assert wire.rest(connection) == b""

    wire.inside(world, client, *MASKED, env=KEY)


def test_a_client_that_hangs_up_cancels_its_request(world: World) -> None:
    arrived, cancelled = threading.Event(), threading.Event()

    def handler(request: Request) -> None:
        arrived.set()
        try:
            wire.rest(request.connection)
        finally:
            cancelled.set()

    world.http("api.test", handler)
    script = "curl -s --http1.1 https://api.test/ & read x; kill $!; read x"
    run = world.spawn(world.program, "run", *MASKED, "--", "sh", "-c", script, env=KEY)
    assert arrived.wait(wire.PATIENCE)
    print(file=run.stdin, flush=True)
    assert cancelled.wait(wire.PATIENCE)
    assert run.poll() is None


@pytest.mark.slow
def test_a_model_call_that_is_silent_for_ten_minutes_survives(world: World) -> None:
    def handler(_: Request) -> Response:
        threading.Event().wait(610)
        return Response("thought")

    world.http("api.test", handler)
    world.http("plain.test", handler)
    script = "for u in '--http1.1 https://api' '--http2 https://api' https://plain; do curl -sS $u.test/ & done; wait"
    assert world.sh(script, *MASKED, "--allow", "plain.test", env=KEY, timeout=700).out == "thought" * 3
