"""Serves HTTP/1.1 on one connection."""

import http.client
import io
import socket
import ssl
from collections.abc import Iterator

from .messages import Handler, Request, Response, pairs


def _exactly(reader: io.BufferedIOBase, size: int) -> Iterator[bytes]:
    while size:
        piece = reader.read1(min(size, 1 << 20))
        if not piece:
            raise ConnectionError("the body was cut")
        size -= len(piece)
        yield piece


def _body(reader: io.BufferedIOBase, request: Request) -> Iterator[bytes]:
    if request.connection and request.headers.get("Expect", "").lower() == "100-continue":
        request.connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
    if request.headers.get("Transfer-Encoding", "").lower() != "chunked":
        yield from _exactly(reader, int(request.headers.get("Content-Length", 0)))
        return
    while line := reader.readline():
        if not (size := int(line.partition(b";")[0], 16)):
            request.trailers = {name.lower(): value for name, value in http.client.parse_headers(reader).items()}
            return
        yield from _exactly(reader, size)
        reader.readline()
    raise ConnectionError("the body was cut")


def _lines(first: str, fields: list[tuple[str, str]]) -> bytes:
    return "\r\n".join([first, *(f"{name}: {value}" for name, value in fields), "", ""]).encode("latin-1")


def _send(connection: socket.socket, request: Request, response: Response) -> None:
    fields, pieces = response.framing()
    names = {name.lower() for name, _ in fields}
    bodiless = request.method == "HEAD" or response.status in (204, 304)
    chunked = "content-length" not in names and not bodiless
    if chunked and "transfer-encoding" not in names:
        fields.append(("Transfer-Encoding", "chunked"))
    connection.sendall(_lines(f"HTTP/1.1 {response.status} {http.client.responses.get(response.status, '')}", fields))
    for piece in () if bodiless else filter(None, pieces):
        connection.sendall(b"%x\r\n%s\r\n" % (len(piece), piece) if chunked else piece)
    if chunked:
        connection.sendall(_lines("0", pairs(response.trailers)))


def serve(connection: socket.socket, handler: Handler) -> None:
    with connection.makefile("rb") as reader:
        while line := reader.readline():
            method, target, version = line.decode("latin-1").rstrip("\r\n").split(" ")
            headers = http.client.parse_headers(reader)
            tls = isinstance(connection, ssl.SSLSocket)
            request = Request(method, target, headers, version.removeprefix("HTTP/"), tls, connection=connection)
            request.chunks = _body(reader, request)
            if (response := handler(request)) is None:
                return
            _send(connection, request, response)
            wishes = [*headers.items(), *pairs(response.headers)]
            if request.version == "1.0" or ("connection", "close") in [(n.lower(), v.lower()) for n, v in wishes]:
                return
            for _ in request.chunks:
                pass
