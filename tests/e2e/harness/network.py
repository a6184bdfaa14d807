"""The internet of the tests: a second network namespace, at the far end of a veth pair. Neither has a default route.

postern blocks documentation ranges and this machine's own addresses, so a "public" origin needs a globally
reachable address on another machine. The ranges borrowed here are those of AS112, the sink for stray traffic.
They exist only between the two namespaces.
"""

import contextlib
import ipaddress
import os
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import machine

OWN_ADDRESS = "192.31.196.2"  # public, but this machine's
SILENT_ADDRESS = "192.31.196.200"  # public; packets to it vanish
RANGES = {
    "public": "192.175.48.0/24",
    "public6": "2620:4f:8000:1::/64",
    "private": "10.99.0.0/24",
    "loopback": "127.0.1.0/24",
}

_CLONE_NEWNET = 0x40000000
_IP_FREEBIND = 15


def _ip(commands: str) -> None:
    subprocess.run(["ip", "-batch", "-"], input=commands, text=True, check=True)


class Network:
    def __init__(self) -> None:
        self._near = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        machine.system_call("unshare", _CLONE_NEWNET)
        self._far = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        machine.system_call("setns", self._near, _CLONE_NEWNET)
        self.has_ipv6 = Path("/proc/net/if_inet6").exists()
        self._connect()
        if self.has_ipv6:
            self._connect_ipv6()

    def _connect(self) -> None:
        _ip(f"""link set lo up
                link add eth0 type veth peer name far0 netns /proc/{os.getpid()}/fd/{self._far}
                address add {OWN_ADDRESS}/30 dev eth0
                link set eth0 up""")
        with self.far_side():
            Path("/proc/sys/net/ipv4/ip_unprivileged_port_start").write_text("0")
            _ip(f"""link set lo up
                    address add 192.31.196.1/30 dev far0
                    link set far0 up
                    route add local {RANGES["public"]} dev lo
                    route add local {RANGES["private"]} dev lo
                    route add blackhole {SILENT_ADDRESS}""")
        for target in (RANGES["public"], RANGES["private"], SILENT_ADDRESS):
            _ip(f"route add {target} via 192.31.196.1")

    def _connect_ipv6(self) -> None:
        with self.far_side():
            _ip(f"address add 2620:4f:8000::1/64 dev far0 nodad\nroute add local {RANGES['public6']} dev lo")
        _ip(f"address add 2620:4f:8000::2/64 dev eth0 nodad\nroute add {RANGES['public6']} via 2620:4f:8000::1")

    @contextlib.contextmanager
    def far_side(self) -> Iterator[None]:
        """Sockets made and programs started by this thread meanwhile belong to the other machine."""
        machine.system_call("setns", self._far, _CLONE_NEWNET)
        try:
            yield
        finally:
            machine.system_call("setns", self._near, _CLONE_NEWNET)

    def listen(self, address: str, port: int) -> socket.socket:
        ip = ipaddress.ip_address(address)
        is_here = ip.is_loopback or address == OWN_ADDRESS
        with contextlib.nullcontext() if is_here else self.far_side():
            listener = socket.socket(socket.AF_INET6 if ip.version == 6 else socket.AF_INET)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.setsockopt(socket.IPPROTO_IP, _IP_FREEBIND, 1)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        listener.bind((address, port))
        listener.listen(4096)
        return listener
