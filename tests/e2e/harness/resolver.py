"""The machine's name server. It knows only the names that a test gave it, and records every question."""

import ipaddress
import socketserver
import struct
import threading
from collections.abc import Callable

from .machine import RESOLVER_ADDRESS

_VERSION_OF_TYPE = {1: 4, 28: 6}
_ANSWER, _NO_SUCH_NAME = 0x8180, 0x8183


class Resolver:
    def __init__(self) -> None:
        self.records: dict[str, list[str]] = {}  # a name, or *.name, to its addresses
        self.other_records: dict[tuple[str, int], list[bytes]] = {}  # a name and a type, to each record's data
        self.lookups: list[str] = []  # a name a question: A and AAAA are two
        self.before_answer: Callable[[str], object] = lambda _: None  # may block, or change the records
        server = socketserver.ThreadingUDPServer((RESOLVER_ADDRESS, 53), self._handle)  # type: ignore[arg-type]
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def reset(self) -> None:
        self.records, self.lookups, self.before_answer = {}, [], lambda _: None
        self.other_records = {}

    def _handle(self, request: tuple, client: tuple, _server: object) -> None:
        query, udp = request
        labels, at = [], 12
        while length := query[at]:
            labels.append(query[at + 1 : at + 1 + length].decode("latin-1").lower())
            at += 1 + length
        kind = int.from_bytes(query[at + 1 : at + 3], "big")
        name = ".".join(labels)
        self.lookups.append(name)
        self.before_answer(name)
        patterns = [name] + [".".join(["*", *labels[depth:]]) for depth in range(1, len(labels))]
        known = next((self.records[pattern] for pattern in patterns if pattern in self.records), None)
        found = [ip.packed for ip in map(ipaddress.ip_address, known or []) if ip.version == _VERSION_OF_TYPE.get(kind)]
        if (name, kind) in self.other_records:
            known, found = [], self.other_records[name, kind]
        head = query[:2] + struct.pack("!5H", _NO_SUCH_NAME if known is None else _ANSWER, 1, len(found), 0, 0)
        answers = b"".join(struct.pack("!3HIH", 0xC00C, kind, 1, 0, len(ip)) + ip for ip in found)
        udp.sendto(head + query[12 : at + 5] + answers, client)
