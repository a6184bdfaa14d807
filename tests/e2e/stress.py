"""Clients, hostile and ordinary, for test_faults.py: `stress.py SCENARIO ARGUMENT...`, with the proxy in HTTPS_PROXY.

One that holds resources prints a line once it has them, and lets go when its stdin ends.
"""

import base64
import concurrent.futures
import contextlib
import os
import resource
import select
import socket
import ssl
import struct
import sys
import time
import urllib.parse

import wire

URL = urllib.parse.urlsplit(os.environ.get("HTTPS_PROXY", ""))
LOGIN = "Proxy-Authorization: Basic " + base64.b64encode(f"grant:{URL.password}".encode()).decode()
AWS_KEY_ID = "ASIAQ3EXAMPLE7KEY2ID"


def unverified(connection: socket.socket, name: str, protocol: str) -> socket.socket:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols([protocol])
    return context.wrap_socket(connection, server_hostname=name)


def proxy() -> socket.socket:
    return unverified(wire.proxy(), "gateway.test", "http/1.1") if URL.scheme == "https" else wire.proxy()


def tls(host: str, protocol: str = "http/1.1") -> socket.socket:
    connection = proxy()
    connection.sendall(f"CONNECT {host}:443 HTTP/1.1\r\n{LOGIN}\r\n\r\n".encode())
    answer = wire.head(connection)
    if not answer.startswith(b"HTTP/1.1 200"):
        raise ConnectionError(answer)
    return unverified(connection, host, protocol)


def ask(url: str, fields: str = "", method: str = "GET", connection: socket.socket | None = None) -> socket.socket:
    """Sends a request's head, with the whole URL as its target."""
    connection = connection or proxy()
    host = urllib.parse.urlsplit(url).netloc
    connection.sendall(f"{method} {url} HTTP/1.1\r\nHost: {host}\r\n{LOGIN}\r\n{fields}\r\n".encode())
    return connection


def status(url: str, connection: socket.socket | None = None) -> int:
    return wire.reply(ask(url, connection=connection))[0]


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return struct.pack("!I", len(payload))[1:] + struct.pack("!BBI", kind, flags, stream) + payload


def http2_requests(host: str, path: str, count: int) -> socket.socket:
    """Sends GETs on one connection, and never opens its window."""
    fields = b"\x82\x87" + bytes([4, len(path)]) + path.encode() + bytes([1, len(host)]) + host.encode()
    connection = tls(host, "h2")
    requests = b"".join(frame(1, 5, 2 * number + 1, fields) for number in range(count))
    connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0) + requests)
    return connection


def hold(message: object = "holding") -> None:
    print(message, flush=True)
    sys.stdin.readline()


def unread(host: str, path: str, connections: str) -> None:
    crowd = [http2_requests(host, path, 250) for _ in range(int(connections))]
    hold()
    for connection in crowd:
        connection.close()
    hold("closed")


def bomb(host: str, path: str) -> None:
    """Whether other requests get through while a reply is still being decoded."""
    decoding = ask(f"https://{host}{path}")
    wire.head(decoding)
    neighbour, statuses, slowest = proxy(), set(), 0.0
    for _ in range(20):
        started = time.monotonic()
        statuses.add(status(f"https://{host}/", neighbour))
        slowest = max(slowest, time.monotonic() - started)
    print(f"the slowest took {slowest * 1000:.0f} ms", file=sys.stderr)
    received = b""
    while select.select([decoding], [], [], 0)[0] and (more := decoding.recv(1 << 20)):
        received += more
    print(statuses, "finished" if received.endswith(b"\r\n0\r\n\r\n") else "under way", flush=True)


def hashed_uploads(host: str, count: str, mebibytes: str) -> None:
    def upload(_: int) -> int:
        scope = f"Credential={AWS_KEY_ID}/20260101/eu-west-1/s3/aws4_request"
        signature = f"Authorization: AWS4-HMAC-SHA256 {scope}, SignedHeaders=host;x-amz-date, Signature={'0' * 64}"
        fields = f"{signature}\r\nX-Amz-Date: 20260101T000000Z\r\nContent-Length: {int(mebibytes) << 20}\r\n"
        connection = ask(f"https://{host}/", fields, "PUT")
        for _ in range(int(mebibytes)):
            connection.sendall(bytes(1 << 20))
        return wire.reply(connection)[0]

    with concurrent.futures.ThreadPoolExecutor(int(count)) as pool:
        hold(set(pool.map(upload, range(int(count)))))


def abandoned_lookups(host: str, count: str) -> None:
    crowd = [ask(f"http://n{number}.slow.corp.test/") for number in range(int(count))]
    status("http://blocked.test/")  # by now the others have been read
    for connection in crowd:
        wire.reset(connection)
    hold(status(f"http://{host}/"))


def burst_then_calm(burst_host: str, host: str) -> None:
    crowd = [ask(f"http://{burst_host}/") for _ in range(530)]
    statuses = {wire.reply(connection)[0] for connection in crowd}
    print(statuses | {status(f"http://{host}/") for _ in range(20)}, flush=True)


def ordinary(host: str) -> None:
    """Plain requests, gRPC replies and WebSocket messages until stdin has a line. Prints how many rounds there were."""
    connection = proxy()
    websocket = ask(f"https://{host}/echo", "Upgrade: websocket\r\nConnection: Upgrade\r\n")
    assert wire.head(websocket).startswith(b"HTTP/1.1 101")
    print("started", flush=True)
    rounds = 0
    while not select.select([sys.stdin], [], [], 0.02)[0] or rounds == 0:
        assert status(f"https://{host}/", connection) == 200
        assert wire.reply(ask(f"https://{host}/grpc", connection=connection)) == (200, b"\0\0\0\0\2hi")
        websocket.sendall(b"\x81\x02hi")
        assert wire.exactly(websocket, 4) == b"\x81\x02hi"
        rounds += 1
    print(rounds, flush=True)


def unread_websockets(host: str, count: str) -> None:
    crowd = [ask(f"https://{host}/flood", "Upgrade: websocket\r\nConnection: Upgrade\r\n") for _ in range(int(count))]
    hold(len(crowd))


def crowd_in(count: str) -> None:
    crowd = []
    for _ in range(int(count)):
        with contextlib.suppress(ConnectionError):
            crowd.append(wire.proxy())
    hold()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    globals()[sys.argv[1]](*sys.argv[2:])
