"""What an HTTP origin's handler gets and gives, over HTTP/1.1 and HTTP/2 alike."""

import socket
import urllib.parse
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from email.message import Message

Fields = Mapping[str, str] | Iterable[tuple[str, str]]


def pairs(fields: Fields) -> list[tuple[str, str]]:
    return list(fields.items() if isinstance(fields, Mapping) else fields)


@dataclass
class Request:
    method: str
    target: str  # byte for byte, with the query
    headers: Message  # any letter case; None if absent; get_all() for repeats. :authority is given as Host.
    version: str  # "1.0", "1.1" or "2"
    tls: bool
    body: bytes = b""
    trailers: dict[str, str] = field(default_factory=dict)  # names in lower case
    chunks: Iterator[bytes] = field(default_factory=lambda: iter(()), repr=False)  # with stream=True: the body
    connection: socket.socket | None = field(default=None, repr=False)  # HTTP/1.1 only

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def query(self) -> dict[str, str]:
        return dict(urllib.parse.parse_qsl(self.target.partition("?")[2]))

    def __str__(self) -> str:
        """Everything that arrived, for `SECRET not in str(request)`."""
        return f"{self.method} {self.target} {self.headers.items()} {self.body!r} {self.trailers}"


@dataclass
class Response:
    body: bytes | str | Iterable[bytes] = b""  # an iterable is sent piece by piece, as it yields
    status: int = 200
    headers: Fields = ()
    trailers: Fields = ()

    def framing(self) -> tuple[list[tuple[str, str]], Iterable[bytes]]:
        """The header fields, with Content-Length where it is known, and the pieces of the body."""
        fields = pairs(self.headers)
        body = self.body.encode() if isinstance(self.body, str) else self.body
        if not isinstance(body, bytes):
            return fields, body
        framed = any(name.lower() in ("content-length", "transfer-encoding") for name, _ in fields)
        if not (framed or self.trailers or self.status in (204, 304)):
            fields.append(("Content-Length", str(len(body))))
        return fields, [body]


# None: the handler has written to `request.connection` itself, which is then closed. On HTTP/2, the stream is reset.
Handler = Callable[[Request], Response | None]
