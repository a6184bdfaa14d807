"""Names and origins, as one test sets them up."""

import ipaddress
import ssl
from collections.abc import Sequence

from .authority import Authority
from .messages import Handler, Request, Response
from .network import RANGES, Network
from .origin import Origin, Talk
from .resolver import Resolver


def greet(_: Request) -> Response:
    return Response("hello\n")


class Internet:
    def __init__(self, keep_real_roots: bool = False) -> None:
        self.network, self.dns, self.ca = Network(), Resolver(), Authority()
        self.ca.join_the_system_store(keep_real_roots)
        self._origins: list[Origin] = []
        self._unused = {kind: ipaddress.ip_network(block).hosts() for kind, block in RANGES.items()}

    def reset(self) -> None:
        while self._origins:
            self._origins.pop().close()
        self.dns.reset()
        self._unused = {kind: ipaddress.ip_network(block).hosts() for kind, block in RANGES.items()}

    def host(self, name: str, at: str | None = None) -> str:
        """Gives `name` an address, and returns it. `at` is an address or a key of RANGES.

        Without `at`, a name keeps the address that it has, or gets a public one.
        """
        if at is None and self.dns.records.get(name):
            return self.dns.records[name][0]
        at = at or "public"
        address = str(next(self._unused[at])) if at in RANGES else at
        self.dns.records.setdefault(name, []).append(address)
        return address

    def _origin(self, name: str, at: str | None) -> Origin:
        self._origins.append(Origin(name, self.host(name, at)))
        return self._origins[-1]

    def http(
        self,
        name: str,
        handler: Handler = greet,
        *,
        at: str | None = None,
        port: int | None = 80,
        tls_port: int | None = 443,
        tls: ssl.SSLContext | None = None,
        protocols: Sequence[str] = ("http/1.1",),
        stream: bool = False,
    ) -> Origin:
        origin = self._origin(name, at)
        talk = origin.speak_http(handler, protocols, stream)
        if port:
            origin.accept(self.network.listen(origin.address, port), talk, None)
        if tls_port:
            tls = tls or self.ca.context(name, origin.address)
            tls.set_alpn_protocols(protocols)
            origin.accept(self.network.listen(origin.address, tls_port), talk, tls)
        return origin

    def tcp(
        self, name: str, port: int, talk: Talk, *, at: str | None = None, tls: ssl.SSLContext | bool = False
    ) -> Origin:
        origin = self._origin(name, at)
        context = self.ca.context(name, origin.address) if tls is True else tls or None
        origin.accept(self.network.listen(origin.address, port), talk, context)
        return origin
