"""Who takes part, and how each is started. Each does the same job: allow two hosts, and swap the key for one."""

import contextlib
import errno
import functools
import itertools
import json
import os
import platform
import signal
import ssl
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

import grants
from fence_support import without_call
from harness import SECRET
from harness.machine import TOOLS
from stage import API, FILES, Stage, text

SRT = f"{TOOLS}/sandbox-runtime/node_modules/.bin/srt"
# The native program, not npm's wrapper, which would add the start of Node.js to its time.
_CODEX_PACKAGE = "codex-linux-" + {"x86_64": "x64"}.get(platform.machine(), "arm64")
CODEX = f"{TOOLS}/codex/node_modules/@openai/{_CODEX_PACKAGE}/vendor/{platform.machine()}-unknown-linux-musl/bin/codex"
VARLOCK = f"{TOOLS}/varlock/node_modules/.bin/varlock"

LANDLOCK_CREATE_RULESET = 444

_ports = itertools.count(3100)


@dataclass(frozen=True)
class Job:
    """What a row asks of a contender's configuration."""

    traffic: Literal["masked", "plain", "tunnel", "raw"] = "masked"
    http2: bool = False
    secrets: int = 1
    rules: int = 0
    hosts: tuple[str, ...] = (API, FILES)
    key: tuple[str, str] | None = None  # one more secret, and its host
    grants: int = 1000
    options: tuple[str, ...] = ()  # more for `postern run`


@dataclass
class Seat:
    """A contender that is ready: what goes before a command, and how the load reaches the origin."""

    wrapper: list[str] = field(default_factory=list)
    route: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    server: subprocess.Popen | None = None  # None: the proxy is in the wrapper
    held: object = None  # stays open for as long as the seat
    rules: int = 0
    kernel: list[str] = field(default_factory=list)  # goes before whatever starts the wrapper, and is not timed


@dataclass(frozen=True)
class Contender:
    name: str
    kind: Literal["postern", "variant", "rival", "reference"]
    program: str
    prepare: Callable[[Stage, Job], Seat]
    version: tuple[str, ...] = ("--version",)

    @contextlib.contextmanager
    def seated(self, stage: Stage, job: Job) -> Iterator[Seat]:
        seat = self.prepare(stage, job)
        try:
            yield seat
        finally:
            if seat.server:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(seat.server.pid, signal.SIGKILL)
                seat.server.wait()


def _server(
    stage: Stage, argv: list[str], port: int, env: dict[str, str] | None = None, pinned: bool = True
) -> subprocess.Popen:
    server = stage.start([*(stage.proxy_core if pinned else []), *argv], env)
    stage.wait_for(server, "127.0.0.1", port)
    return server


def _reverse_proxy(stage: Stage, argv: list[str], port: int) -> Seat:
    return Seat(route=[f"--local-port={port}"], server=_server(stage, argv, port))


def _forward_proxy(stage: Stage, argv: list[str], port: int) -> Seat:
    env = {"HTTPS_PROXY": f"http://127.0.0.1:{port}", "API_KEY": "x" * len(SECRET)}
    return Seat(route=["--entry=connect"], env=env, server=_server(stage, argv, port))


def _secrets(job: Job) -> tuple[dict[str, str], dict[str, str]]:
    """The host of each secret, and the values of those that the stage does not set."""
    values = {f"KEY_{n}": text(40, seed=1000 + n).decode() for n in range(1, job.secrets)}
    return dict.fromkeys(["API_KEY", *values], API) | dict([job.key] if job.key else []), values


def _policy(stage: Stage, job: Job, rules: int) -> tuple[str, dict[str, str]]:
    """A policy file, and the variables that hold its secrets."""
    hosts, values = _secrets(job)
    allowed = dict.fromkeys([*job.hosts, *hosts.values()])
    filler = [f"{'*.' * (n % 2)}host{n}.example{n % 97}.com" for n in range(rules)]
    policy = stage.folder() / "policy.yaml"
    lines = ["allow:", *(f"  - {json.dumps(rule)}" for rule in [*filler, *allowed]), "secrets:"]
    policy.write_text("\n".join([*lines, *(f"  {name}: {{hosts: [{host}]}}" for name, host in hosts.items()), ""]))
    return str(policy), values


def _postern(entry: str, rules: int | None = None) -> Callable[[Stage, Job], Seat]:
    def prepare(stage: Stage, job: Job) -> Seat:
        count = job.rules if rules is None else rules
        policy, secrets = _policy(stage, job, count)
        wrapper = ["postern", "run", "--policy", policy, *job.options, "--"]
        return Seat(wrapper, [f"--entry={entry}"], secrets, rules=count)

    return prepare


def _postern_without_landlock(stage: Stage, job: Job) -> Seat:
    seat = _postern("connect")(stage, job)
    seat.kernel = without_call(stage.world, LANDLOCK_CREATE_RULESET, errno.ENOSYS)
    return seat


def _packaged(stage: Stage, job: Job) -> Seat:
    seat = _postern("connect")(stage, job)
    seat.wrapper[0] = "postern-packaged"
    return seat


def _gateway(stage: Stage, job: Job, threads: int = 1, pinned: bool = True) -> Seat:
    port, keys = next(_ports), str(stage.folder() / "keys")
    policy, secrets = _policy(stage, job, job.rules)
    stage.output("postern", "keygen", keys)
    serve = ["postern", "serve", "--listen", f"127.0.0.1:{port}", "--keys", keys, "--policy", policy]
    server = _server(stage, [*serve, f"--threads={threads}", "--audit", f"{keys}.jsonl"], port, secrets, pinned)
    grant = f"postern grant --quiet --keys {keys} --ttl 30m --allow {API} --allow {FILES} --secret API_KEY"
    tokens = stage.output("sh", "-ec", f"for n in $(seq {job.grants}); do {grant}; done").split()
    logins = stage.folder() / "logins"
    logins.write_text("".join(f"grant {token} {grants.placeholder(port, token)}\n" for token in tokens))
    tls = ssl.create_default_context(cafile=stage.world.ca.file)
    tunnels = [grants.hold_tunnel(port, token, tls) for token in tokens]
    env = {"HTTPS_PROXY": f"http://127.0.0.1:{port}"}
    return Seat(route=["--entry=connect", f"--logins={logins}"], env=env, server=server, held=tunnels)


def _nginx(stage: Stage, job: Job) -> Seat:
    port, plain = next(_ports), job.traffic == "plain"
    listen = "" if plain else "ssl http2" if job.http2 else "ssl"
    argv = stage.nginx("nginx.conf", port=port, listen=listen, upstream="http://files" if plain else "https://api")
    seat = _reverse_proxy(stage, argv, port)
    seat.env = {"API_KEY": "x" * len(SECRET)}
    return seat


def _haproxy(stage: Stage, job: Job) -> Seat:
    port = next(_ports)
    configuration = stage.configure("haproxy.cfg", stage.folder(), port=port, to=8080 if job.traffic == "raw" else 443)
    return _reverse_proxy(stage, ["haproxy", "-db", "-f", str(configuration)], port)


def _squid(stage: Stage, _: Job) -> Seat:
    port, folder = next(_ports), stage.folder()
    authority = str(folder / "authority.pem")  # RSA: Squid 5 does not sign with an EC key
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=Squid"]
    stage.output("openssl", *request, "-keyout", authority, "-out", authority)
    configuration = stage.configure("squid.conf", folder, port=port)
    return _forward_proxy(stage, ["squid", "-N", "-d0", "-n", f"bench{port}", "-f", str(configuration)], port)


def _mitmproxy(stage: Stage, _: Job) -> Seat:
    port = next(_ports)
    argv = ["mitmdump", "--quiet", "--listen-host=127.0.0.1", f"--listen-port={port}", f"--ignore-hosts={FILES}:443"]
    argv += [f"--modify-headers=|~q ~d {API}|Authorization|Bearer {SECRET}", "--set=stream_large_bodies=64k"]
    return _forward_proxy(stage, [*argv, f"--set=ssl_verify_upstream_trusted_ca={stage.world.ca.file}"], port)


def _sandbox_runtime(stage: Stage, _: Job) -> Seat:
    settings = stage.configure("sandbox-runtime.json", stage.folder())
    return Seat([f"{TOOLS}/node/bin/node", SRT, "--settings", str(settings), "--"], ["--entry=connect"])


def _varlock(stage: Stage, job: Job) -> Seat:
    hosts, values = _secrets(job)
    items = "\n".join(f'# @sensitive @proxy(domain="{host}")\n{name}=\n' for name, host in hosts.items())
    schema = stage.configure("varlock.env", stage.folder(), secrets=items)
    schema = schema.rename(schema.with_name(".env.schema"))
    wrapper = [f"{TOOLS}/node/bin/node", VARLOCK, "proxy", "run", "--new", "--path", str(schema), "--"]
    return Seat(wrapper, ["--entry=connect"], values | {"DO_NOT_TRACK": "1"})


def _codex(stage: Stage, _: Job) -> Seat:
    stage.world.write("~/.codex/config.toml", stage.configure("codex.toml", stage.folder()).read_text())
    return Seat([CODEX, "sandbox", "--"], ["--entry=connect"])


def _bubblewrap(stage: Stage, _: Job) -> Seat:
    work = str(stage.world.work)
    mounts = ["--ro-bind", "/", "/", "--bind", work, work, "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    return Seat(["bwrap", "--unshare-all", "--die-with-parent", *mounts, "--"])


CONTENDERS = {
    contender.name: contender
    for contender in (
        Contender("postern", "postern", "postern", _postern("connect")),
        Contender("postern-socks5", "postern", "postern", _postern("socks5")),
        Contender("postern-captured", "postern", "postern", _postern("direct")),
        Contender("postern-no-landlock", "postern", "postern", _postern_without_landlock),
        Contender("packaged", "variant", "postern-packaged", _packaged),
        Contender("postern-gateway", "postern", "postern", _gateway),
        Contender("two-threads", "postern", "postern", functools.partial(_gateway, threads=2, pinned=False)),
        Contender("one-thread", "reference", "postern", functools.partial(_gateway, pinned=False)),
        Contender("run", "reference", "postern", _postern("connect")),
        Contender("10-rules", "reference", "postern", _postern("connect", rules=10)),
        Contender("10000-rules", "reference", "postern", _postern("connect", rules=10_000)),
        Contender("direct", "reference", "true", lambda *_: Seat(), version=()),
        Contender("bubblewrap", "reference", "bwrap", _bubblewrap),
        Contender("nginx", "reference", "nginx", _nginx, version=("-v",)),
        Contender("haproxy", "reference", "haproxy", _haproxy, version=("-v",)),
        Contender("squid", "rival", "squid", _squid),
        Contender("mitmproxy", "rival", "mitmdump", _mitmproxy),
        Contender("sandbox-runtime", "rival", SRT, _sandbox_runtime),
        Contender("varlock", "rival", VARLOCK, _varlock),
        Contender("codex", "rival", CODEX, _codex),
    )
}
