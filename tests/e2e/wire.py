"""Clients that write their own bytes. This module is imported on both sides of the fence."""

import contextlib
import inspect
import os
import socket
import ssl
import textwrap
import urllib.parse
from collections.abc import Callable
from pathlib import Path
from typing import Any

PATIENCE = 50  # less than the harness waits, so that a failure shows where it stuck
NO_PROXY = "unset HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy; "


def inside(world: Any, client: Callable[[], None], *options: str, **how: Any) -> Any:
    """Runs `client`, which may use `wire` and a few standard modules, under postern. Its assertions must hold."""
    world.write("wire.py", Path(__file__).read_bytes())
    source = textwrap.dedent(inspect.getsource(client))
    prelude = "import contextlib, os, socket, ssl, sys, time, pytest\nsys.path.insert(0, '.')\nimport wire\n"
    if "pytest" not in source:
        prelude = prelude.replace(", pytest", "")
    result = world.python(f"{prelude}{source}\n{client.__name__}()\nprint('all held')", *options, **how)
    assert result.out.endswith("all held\n"), result.err
    return result


def proxy() -> socket.socket:
    url = urllib.parse.urlsplit(os.environ["HTTPS_PROXY"])
    return socket.create_connection((url.hostname, url.port or 0), PATIENCE)


def head(connection: socket.socket) -> bytes:
    text = b""
    while not text.endswith(b"\r\n\r\n") and (byte := connection.recv(1)):
        text += byte
    return text


def exactly(connection: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size and (piece := connection.recv(size - len(data))):
        data += piece
    return bytes(data)


def rest(connection: socket.socket) -> bytes:
    """Up to an orderly end. A reset is raised."""
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def reply(connection: socket.socket) -> tuple[int, bytes]:
    """The status and body of a reply that has a Content-Length."""
    text = head(connection)
    length = text.lower().partition(b"content-length: ")[2].partition(b"\r")[0]
    return int(text[9:12]), exactly(connection, int(length or 0))


def tunnel(host: str, port: int = 443) -> socket.socket:
    connection = proxy()
    connection.sendall(f"CONNECT {host}:{port} HTTP/1.1\r\n\r\n".encode())
    answer = head(connection)
    assert answer.startswith(b"HTTP/1.1 200"), answer
    return connection


def tls(host: str, port: int = 443, protocol: str = "http/1.1") -> ssl.SSLSocket:
    context = ssl.create_default_context()
    context.set_alpn_protocols([protocol])
    return context.wrap_socket(tunnel(host, port), server_hostname=host)


def client_hello(name: str | None) -> bytes:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    outgoing = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname=name).do_handshake()
    return outgoing.read()


def reset(connection: socket.socket) -> None:
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, b"\1\0\0\0\0\0\0\0")
    connection.close()
