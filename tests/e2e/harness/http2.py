"""Serves HTTP/2 on one connection. Each handler has a thread; only the connection's own touches the socket."""

import contextlib
import queue
import select
import socket
import ssl
import threading
from collections.abc import Iterator
from email.message import Message

import h2.config
import h2.connection
import h2.events
import h2.exceptions

from .messages import Fields, Handler, Request, Response, pairs

_INTERNAL_ERROR = 2


def _lower(fields: Fields) -> list[tuple[str, str]]:
    return [(name.lower(), value) for name, value in pairs(fields)]


class _Session:
    def __init__(self, connection: socket.socket, handler: Handler) -> None:
        self._socket, self._handler = connection, handler
        self._h2 = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False, header_encoding="latin-1"))
        self._changed = threading.Condition()
        self._woken, self._waker = socket.socketpair()
        self._open = True
        self._streams: dict[int, tuple[Request, queue.SimpleQueue]] = {}

    def run(self) -> None:
        self._h2.initiate_connection()
        try:
            while self._step():
                pass
        finally:
            with self._changed:
                self._open = False
                self._woken.close()
                self._waker.close()
                self._changed.notify_all()
            for _, inbox in self._streams.values():
                inbox.put(ConnectionError("the connection ended"))

    def _step(self) -> bool:
        with self._changed:
            output = self._h2.data_to_send()
            self._changed.notify_all()
        self._socket.sendall(output)
        poller = select.poll()
        poller.register(self._socket, select.POLLIN)
        poller.register(self._woken, select.POLLIN)
        if self._woken.fileno() in dict(poller.poll()):
            return bool(self._woken.recv(4096))
        data = self._socket.recv(1 << 16)  # more than a TLS record, so that none is left unseen by poll
        with self._changed:
            for event in self._h2.receive_data(data):
                self._on(event)
        return bool(data)

    def _on(self, event: h2.events.Event) -> None:
        if isinstance(event, h2.events.RequestReceived):
            self._begin(event.stream_id, event.headers)
        elif isinstance(event, h2.events.DataReceived):
            self._h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            self._streams[event.stream_id][1].put(event.data)
        elif isinstance(event, h2.events.TrailersReceived):
            self._streams[event.stream_id][0].trailers = dict(event.headers)
        elif isinstance(event, h2.events.StreamEnded):
            self._streams[event.stream_id][1].put(None)
        elif isinstance(event, h2.events.StreamReset) and event.stream_id in self._streams:
            self._streams[event.stream_id][1].put(ConnectionError("the stream was reset"))

    def _begin(self, stream: int, fields: list[tuple[str, str]]) -> None:
        headers, pseudo = Message(), dict(fields)
        inbox: queue.SimpleQueue = queue.SimpleQueue()
        for name, value in fields:
            if name == ":authority" or not name.startswith(":"):
                headers["host" if name == ":authority" else name] = value
        tls = isinstance(self._socket, ssl.SSLSocket)
        request = Request(pseudo[":method"], pseudo.get(":path", ""), headers, "2", tls, chunks=self._body(inbox))
        self._streams[stream] = request, inbox
        threading.Thread(target=self._answer, args=(stream, request), daemon=True).start()

    @staticmethod
    def _body(inbox: queue.SimpleQueue) -> Iterator[bytes]:
        while (piece := inbox.get()) is not None:
            if isinstance(piece, Exception):
                raise piece
            if piece:
                yield piece

    @contextlib.contextmanager
    def _writing(self) -> Iterator[h2.connection.H2Connection]:
        with self._changed:
            yield self._h2
            if not self._open:
                raise ConnectionError("the connection ended")
            with contextlib.suppress(BlockingIOError):
                self._waker.send(b"!", socket.MSG_DONTWAIT)

    def _answer(self, stream: int, request: Request) -> None:
        with contextlib.suppress(OSError, h2.exceptions.ProtocolError):
            answered = False
            try:
                if response := self._handler(request):
                    self._send(stream, request, response)
                    answered = True
            finally:
                if not answered:
                    with self._writing() as peer:
                        peer.reset_stream(stream, _INTERNAL_ERROR)

    def _send(self, stream: int, request: Request, response: Response) -> None:
        fields, pieces = response.framing()
        with self._writing() as peer:
            peer.send_headers(stream, [(":status", str(response.status)), *_lower(fields)])
        for piece in () if request.method == "HEAD" else pieces:
            self._send_data(stream, memoryview(piece))
        with self._writing() as peer:
            if response.trailers:
                peer.send_headers(stream, _lower(response.trailers), end_stream=True)
            else:
                peer.end_stream(stream)

    def _send_data(self, stream: int, data: memoryview) -> None:
        while data:
            with self._writing() as peer:
                self._changed.wait_for(lambda: not self._open or self._h2.local_flow_control_window(stream) > 0)
                size = min(peer.local_flow_control_window(stream), peer.max_outbound_frame_size)
                peer.send_data(stream, bytes(data[:size]))
            data = data[size:]


def serve(connection: socket.socket, handler: Handler) -> None:
    _Session(connection, handler).run()
