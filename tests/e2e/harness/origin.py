"""A server that records who reached it and what they sent."""

import contextlib
import socket
import ssl
import threading
from collections.abc import Callable, Sequence

from . import http1, http2
from .messages import Handler, Request, Response

Talk = Callable[[socket.socket], object]


class Origin:
    def __init__(self, name: str, address: str) -> None:
        self.name, self.address = name, address
        self.connections: list[int] = []  # the port of each accepted connection
        self.server_names: list[str | None] = []  # of each TLS handshake
        self.requests: list[Request] = []  # recorded before the body is read
        self._sockets: list[socket.socket] = []

    def accept(self, listener: socket.socket, talk: Talk, tls: ssl.SSLContext | None) -> None:
        self._sockets.append(listener)
        if tls:
            tls.sni_callback = lambda _socket, name, _context: self.server_names.append(name)
        threading.Thread(target=self._accept_all, args=(listener, talk, tls), daemon=True).start()

    def _accept_all(self, listener: socket.socket, talk: Talk, tls: ssl.SSLContext | None) -> None:
        with listener, contextlib.suppress(OSError):
            while True:
                connection, _ = listener.accept()
                self.connections.append(connection.getsockname()[1])
                threading.Thread(target=self._serve, args=(connection, talk, tls), daemon=True).start()

    def _serve(self, connection: socket.socket, talk: Talk, tls: ssl.SSLContext | None) -> None:
        # A peer that hangs up is ordinary. Any other exception fails the test.
        with contextlib.suppress(OSError):
            if tls:
                connection = tls.wrap_socket(connection, server_side=True)
            self._sockets.append(connection)
            with connection:
                talk(connection)

    def speak_http(self, handler: Handler, protocols: Sequence[str], stream: bool) -> Talk:
        def record(request: Request) -> Response | None:
            self.requests.append(request)
            if not stream:
                request.body = b"".join(request.chunks)
            return handler(request)

        def talk(connection: socket.socket) -> None:
            agreed = connection.selected_alpn_protocol() if isinstance(connection, ssl.SSLSocket) else None
            codec = http2 if agreed == "h2" or "http/1.1" not in protocols else http1
            codec.serve(connection, record)

        return talk

    def close(self) -> None:
        """Stops listening and ends every open connection."""
        for each in self._sockets:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(each, socket.SHUT_RDWR)
