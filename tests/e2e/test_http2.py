"""HTTP/2 on either side of a terminated host, in any mix with HTTP/1.1."""

import hashlib
import random
import socket
import ssl
from collections.abc import Iterator

import h2.config
import h2.connection
import h2.errors
import h2.events
import pytest
import wire
from harness import SECRET, Request, Response, World

MASKED = ("--allow", "api.test", "--secret", "API_KEY=api.test")
KEY = {"API_KEY": SECRET}
NODE = """
const session = require('http2').connect('https://api.test');
const login = {authorization: 'Bearer ' + process.env.API_KEY};
"""


@pytest.mark.parametrize("origin", ["http/1.1", "h2"])
@pytest.mark.parametrize("client", ["1.1", "2"])
def test_large_bodies_and_the_key_pass_in_every_mix(world: World, client: str, origin: str) -> None:
    api = world.http("api.test", lambda request: Response(request.body[::-1]), protocols=[origin])
    body = random.Random(2).randbytes(5_000_000)
    world.write("body", body)
    result = world.sh(
        f'curl -sS --http{client} -H Expect: -H "Authorization: Bearer $API_KEY" --data-binary @body -o back '
        "-w '%{http_version} ' https://api.test/a%2fb && sha256sum < back",
        *MASKED,
        env=KEY,
    )
    assert result.out.split()[:2] == [client, hashlib.sha256(body[::-1]).hexdigest()]
    request = api.requests[0]
    assert (request.target, request.headers["authorization"]) == ("/a%2fb", f"Bearer {SECRET}")
    assert request.version == {"h2": "2", "http/1.1": "1.1"}[origin]


def test_a_two_way_stream_ends_in_masked_trailers(world: World) -> None:
    def echo(request: Request) -> Response:
        return Response(request.chunks, trailers={"grpc-status": "0", "x-echo": request.headers["authorization"]})

    api = world.http("api.test", echo, protocols=["h2"], stream=True)
    world.write(
        "call.js",
        NODE
        + """
        const call = session.request({':method': 'POST', te: 'trailers', ...login});
        const words = ['two', 'three'];
        call.on('data', word => { console.log(String(word)); words.length ? call.write(words.shift()) : call.end(); });
        call.on('trailers', t => console.log(t['grpc-status'], t['x-echo'] === login.authorization));
        call.on('end', () => session.close()).write('one');""",
    )
    assert world.sh("node call.js", *MASKED, env=KEY).out == "one\ntwo\nthree\n0 true\n"
    assert api.requests[0].headers["te"] == "trailers"


def test_many_streams_share_one_origin_connection(world: World) -> None:
    api = world.http("api.test", lambda request: Response(request.path), protocols=["h2"])
    world.write(
        "many.js",
        NODE
        + """
        const get = path => new Promise(done => session.request({':path': path}).on('data', d => done(d == path)));
        Promise.all([...Array(50).keys()].map(n => get('/' + n)))
            .then(all => { console.log(all.every(x => x)); session.close(); });""",
    )
    assert world.sh("node many.js", *MASKED, env=KEY).out == "true\n"
    assert len(api.connections) == 1


@pytest.mark.parametrize("origin", ["http/1.1", "h2"])
def test_a_stalled_stream_holds_back_its_origin_and_no_other_stream(world: World, origin: str) -> None:
    megabytes: list[int] = []

    def flood() -> Iterator[bytes]:
        for count in range(500):
            megabytes.append(count)
            yield bytes(1 << 20)

    world.http("api.test", lambda r: Response(flood() if r.path == "/flood" else "ok"), protocols=[origin])
    world.write(
        "stall.js",
        NODE
        + """
        session.request({':path': '/flood'}).on('response', () => setTimeout(() =>
            session.request({':path': '/'}).on('data', d => { console.log(String(d)); process.exit(); }), 700));""",
    )
    assert world.sh("node stall.js", *MASKED, env=KEY).out == "ok\n"
    assert len(megabytes) < 100


def test_cookies_are_joined_for_an_http1_origin(world: World) -> None:
    api = world.http("api.test")
    world.sh("curl -sS --http2 -H 'Cookie: a=1' -H 'Cookie: b=2' https://api.test/", *MASKED, env=KEY)
    assert api.requests[0].headers.get_all("cookie") == ["a=1; b=2"]


def test_a_blocked_or_oversize_stream_leaves_the_connection_working(world: World) -> None:
    api = world.http("api.test")
    world.write(
        "mixed.js",
        NODE
        + """
        const status = fields => new Promise(done =>
            session.request(fields).on('response', h => done(h[':status'])).resume());
        const many = Object.fromEntries([...Array(1001).keys()].map(n => ['x' + n, '']));
        (async () => {
            console.log(await status({':authority': 'evil.test'}), await status(many), await status({}));
            session.close();
        })();""",
    )
    result = world.sh("node mixed.js", *MASKED, env=KEY)
    assert (result.code, result.out, len(api.requests)) == (77, "403 431 200\n", 1)


@pytest.mark.parametrize("client", ["1.1", "2"])
def test_a_stream_that_the_origin_resets_is_an_error(world: World, client: str) -> None:
    def cut() -> Iterator[bytes]:
        yield b"part"
        raise ConnectionError

    world.http("api.test", lambda request: Response(cut()) if request.path == "/late" else None, protocols=["h2"])
    curl = f"curl -fs --http{client} -o /dev/null"
    result = world.sh(f"for p in early late; do {curl} https://api.test/$p || echo failed; done", *MASKED, env=KEY)
    assert result.out == "failed\nfailed\n"


def test_nghttp2s_own_clients_are_served(world: World) -> None:
    world.http("api.test", lambda _: Response(bytes(3000)))
    script = "nghttp -w 10 -W 16 -b 40 https://api.test/ | wc -c; h2load -n 300 -c 3 -m 10 https://api.test/"
    result = world.sh(wire.NO_PROXY + script, *MASKED, env=KEY)
    assert result.out.startswith("3000\n")
    assert "300 succeeded" in result.out


def test_an_origin_with_few_streams_refuses_no_upload(world: World) -> None:
    world.host("api.test", at="127.0.0.1")
    world.write("origin.pem", world.ca.issue("api.test").read_bytes())
    world.write(
        "origin.js",
        """
        const pem = require('fs').readFileSync('origin.pem');
        const answer = (request, reply) => request.resume().on('end', () => setTimeout(() => reply.end('ok'), 50));
        require('http2').createSecureServer({key: pem, cert: pem, settings: {maxConcurrentStreams: 4}}, answer)
            .listen(8443, '127.0.0.1', () => console.log());""",
    )
    origin = world.spawn("node", "origin.js")
    assert origin.stdout
    origin.stdout.readline()
    world.write(
        "posts.js",
        """
        const post = () => fetch('https://api.test:8443/', {method: 'POST', body: 'x'.repeat(100000)});
        Promise.all([...Array(40)].map(() => post().then(r => r.text()))).then(all => console.log(all.join('')));""",
    )
    options = (*MASKED, "--allow", "api.test:8443", "--allow-private", "127.0.0.1/32")
    assert world.sh("node posts.js", *options, env=KEY).out == "ok" * 40 + "\n"


def serves_one_request(connection: socket.socket) -> None:
    """Says GOAWAY once a second request is whole, as an origin does at its limit of requests on a connection."""
    peer = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
    peer.initiate_connection()
    size, whole = 0, set()
    while data := connection.recv(1 << 16):
        for event in peer.receive_data(data):
            if isinstance(event, h2.events.DataReceived):
                peer.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                size += len(event.data) if event.stream_id == 1 else 0
            elif isinstance(event, h2.events.StreamEnded):
                whole.add(event.stream_id)
                if event.stream_id == 1:
                    peer.send_headers(1, [(":status", "200")])
                    peer.send_data(1, b"%d " % size, end_stream=True)
        if whole > {1}:
            break
        connection.sendall(peer.data_to_send())
    peer.close_connection(last_stream_id=1)
    connection.sendall(peer.data_to_send())
    wire.rest(connection)


@pytest.mark.parametrize(("size", "at_once"), [(1_500_000, 1), (10, 12)])
def test_a_post_that_crosses_a_goaway_is_sent_again(world: World, size: int, at_once: int) -> None:
    tls = world.ca.context("api.test")
    tls.set_alpn_protocols(["h2"])
    world.tcp("api.test", 443, serves_one_request, tls=tls)
    world.write("body", bytes(size))
    count = max(2, at_once)
    curl = f"curl -s -Z --parallel-max {at_once} --data-binary @body 'https://api.test/[1-{count}]'"
    assert world.sh(curl, *MASKED, env=KEY).out == f"{size} " * count


@pytest.mark.parametrize(("error", "status"), [("REFUSED_STREAM", 502), ("HTTP_1_1_REQUIRED", 204)])
def test_an_origin_that_takes_no_stream(world: World, error: str, status: int) -> None:
    def refuses(connection: ssl.SSLSocket) -> None:
        if connection.selected_alpn_protocol() == "http/1.1":
            while wire.head(connection):
                assert wire.exactly(connection, 4) == b"body"
                connection.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
            return
        peer = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
        peer.initiate_connection()
        while data := connection.recv(1 << 16):
            for event in peer.receive_data(data):
                if isinstance(event, h2.events.RequestReceived):
                    peer.reset_stream(event.stream_id, h2.errors.ErrorCodes[error])
            connection.sendall(peer.data_to_send())

    tls = world.ca.context("api.test")
    tls.set_alpn_protocols(["h2", "http/1.1"])
    world.tcp("api.test", 443, refuses, tls=tls)
    curl = "curl -s -Z -d body -o 'page#1' -w '%{http_code} ' 'https://api.test/[1-4]'"
    assert world.sh(curl, *MASKED, env=KEY).out == f"{status} " * 4


def test_a_blocked_upload_sees_its_refusal(world: World) -> None:
    world.write("body", bytes(3_000_000))
    curl = "curl -s --http2 -o /dev/null -w '%{http_code}' 'https://api.test/[1-10]'"
    result = world.sh(f"{curl} -d x; {curl} --data-binary @body", "--allow", "GET api.test/**")
    assert result.out == "403" * 20
