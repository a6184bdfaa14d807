"""Starts gateways and issues grants."""

import base64
import contextlib
import json
import signal
import socket
import subprocess
import urllib.request
from dataclasses import dataclass
from typing import Any

from harness import SECRET, Request, Response, World, eventually
from harness.processes import PATIENCE

POLICY = """
allow: ["*.corp.test"]
secrets:
  API_KEY: {from: {file: api-key}, hosts: [api.corp.test]}
"""
WITH_KEY = ("--allow", "api.corp.test", "--secret", "API_KEY")
CALL_API = 'curl -sS -H "Authorization: Bearer $API_KEY" https://api.corp.test/'


def welcome(request: Request) -> Response:
    known = request.headers["authorization"] == f"Bearer {SECRET}"
    return Response(f"welcome {SECRET}\n") if known else Response("who?\n", 401)


def prepare(world: World, policy: str = POLICY) -> None:
    world.write("gateway.yaml", policy)
    world.write("api-key", SECRET)
    assert world.postern("keygen", "keys").code == 0


def grant(world: World, *options: str, keys: str = "keys") -> str:
    result = world.postern("grant", "--keys", keys, *options)
    assert result.code == 0
    return result.out.strip()


def claims(token: str) -> Any:
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


@dataclass
class Replica:
    process: subprocess.Popen
    port: int

    @property
    def admin_port(self) -> int:
        return self.port + 6000

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def admin(self, path: str) -> str:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.admin_port}{path}", timeout=PATIENCE) as reply:
            return str(reply.read().decode())

    def is_ready(self) -> bool:
        assert self.process.poll() is None, self.process.communicate()
        with contextlib.suppress(OSError):
            return self.admin("/readyz") == "ok\n"
        return False

    def metrics(self) -> dict[str, int]:
        samples = (line.split() for line in self.admin("/metrics").splitlines() if not line.startswith("#"))
        return {name.removeprefix("postern_"): int(value) for name, value in samples}

    def reload(self, result: str = "applied") -> None:
        name = f'reloads_total{{result="{result}"}}'
        before = self.metrics()[name]
        self.process.send_signal(signal.SIGHUP)
        eventually(lambda: self.metrics()[name] > before)

    def connect(self, token: str, target: str) -> tuple[socket.socket, str]:
        """Sends CONNECT. Gives the socket and the reply, with its body if it is a refusal."""
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        login = base64.b64encode(f"grant:{token}".encode()).decode()
        head = f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\nProxy-Authorization: Basic {login}\r\n\r\n"
        connection.sendall(head.encode())
        reply = b""
        while not (reply.startswith(b"HTTP/1.1 200") and reply.endswith(b"\r\n\r\n")) and (byte := connection.recv(1)):
            reply += byte
        return connection, reply.decode()

    def answer(self, token: str, target: str) -> str:
        connection, reply = self.connect(token, target)
        connection.close()
        return reply

    def status(self, token: str, target: str) -> int:
        return int(self.answer(token, target).split()[1])


def serve(
    world: World, *options: str, port: int = 3128, address: str = "127.0.0.1", keys: str = "keys", threads: int = 2
) -> Replica:
    """Its audit log is PORT.jsonl. With `keys=""` it asks for no grant."""
    listen = ("--listen", f"{address}:{port}", "--admin", f"127.0.0.1:{port + 6000}", "--threads", str(threads))
    files = ("--policy", "gateway.yaml", "--audit", f"{port}.jsonl", *(("--keys", keys) if keys else ()))
    replica = Replica(world.spawn(world.program, "serve", *listen, *files, *options), port)
    eventually(replica.is_ready)
    return replica


def stop(world: World, replica: Replica) -> str:
    """Gives what it said. Sanitizers report when it ends."""
    replica.process.terminate()
    result = world.finish(replica.process)
    assert result.code == 0
    return result.err
