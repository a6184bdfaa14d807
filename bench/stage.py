"""The private machine that all contenders share: its two cores, its origin and the origin's files."""

import base64
import gzip
import os
import random
import re
import resource
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from harness import SECRET, World, eventually, machine
from harness.internet import Internet

API, FILES, INDEX = "api.bench.test", "files.bench.test", "index.bench.test"
INDEX_KEY = SECRET.swapcase()
LARGE_BYTES = 16 << 20
MOST_SECONDS = 90  # for one command
LOAD = machine.SHARED / "bin/bench_load"
VERDICTS = machine.SHARED / "bin/bench_verdicts"


class Failure(Exception):
    """A contender could not do the work."""


def listens(address: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0


def text(size: int, seed: int = 0) -> bytes:
    """Looks like keys all the way through, which is the hard case for a scan for secrets."""
    return base64.urlsafe_b64encode(random.Random(seed).randbytes(size))[:size]


def json_text(size: int, seed: int = 0) -> bytes:
    """Compresses about as well as an API's replies do."""
    names = text(size // 4, seed)
    record = b'{"id":%d,"name":"%s","state":"open","labels":[]},'
    return b"".join(record % (at, names[at : at + 12]) for at in range(0, len(names), 12))[:size]


class Stage:
    def __init__(self, postern: Path, packaged: Path) -> None:
        machine.furnish(postern)
        for program in (LOAD, VERDICTS):
            shutil.copy(machine.CHECKOUT / "build" / program.name, program)
            program.chmod(0o755)
        if packaged.exists():
            shutil.copy(packaged, LOAD.with_name("postern-packaged"))
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        cores = sorted(os.sched_getaffinity(0))
        self.proxy_core, self.load_core = (["taskset", "-c", str(core)] for core in (cores[0], cores[-1]))

        self.world = World(Internet(keep_real_roots=True))
        self.world.env |= {"API_KEY": SECRET, "INDEX_KEY": INDEX_KEY, "NODE_EXTRA_CA_CERTS": str(self.world.ca.file)}
        self.world.env["PATH"] += f":{machine.TOOLS}/node/bin"
        # Every contender gets OpenSSL's own defaults, whatever this machine prefers.
        self.world.env["OPENSSL_CONF"] = os.devnull
        self.address = self.world.host(API)
        hosts = f"127.0.0.1 localhost {socket.gethostname()}\n{self.address} {API} {FILES} {INDEX}\n"
        self.world.write("/etc/hosts", hosts)
        self.files = self._make_files()
        self._certificate = self.world.ca.issue(API, FILES, INDEX)
        login = base64.b64encode(f"__token__:{INDEX_KEY}".encode()).decode()
        with self.world.network.far_side():
            origin = self.start([*self.load_core, *self.nginx("origin.conf", address=self.address, login=login)])
        self.wait_for(origin, self.address, 443)

    def folder(self) -> Path:
        made = Path(tempfile.mkdtemp(dir=machine.SHARED))
        made.chmod(0o777)
        return made

    def _make_files(self) -> Path:
        files = self.folder()
        contents = {"empty": b"", "small": text(1024), "large": text(LARGE_BYTES), "chunked": text(LARGE_BYTES)}
        for name, content in {**contents, "compressed.gz": gzip.compress(json_text(LARGE_BYTES), 6)}.items():
            (files / name).write_bytes(content)
        self.folder().rename(files / "uploads")
        return files

    def configure(self, template: str, folder: Path, **values: object) -> Path:
        """Copies a file of peers/ into `folder`, with each @name@ filled in."""
        values |= {"folder": folder, "key": SECRET, "authority": self.world.ca.file, "files": self.files}
        source = (Path(__file__).parent / "peers" / template).read_text()
        (folder / template).write_text(re.sub(r"@(\w+)@", lambda name: str(values[name[1]]), source))
        return folder / template

    def nginx(self, template: str, **values: object) -> list[str]:
        folder = self.folder()
        servers = self.configure(template, folder, **values)
        main = self.configure("nginx-main.conf", folder, servers=servers, certificate=self._certificate)
        return ["nginx", "-e", "stderr", "-c", str(main)]

    def start(self, argv: list[str], env: dict[str, str] | None = None) -> subprocess.Popen:
        """Starts a program whose complaints go to a file, since nobody would empty a pipe."""
        with tempfile.NamedTemporaryFile(delete=False) as errors:
            process = self.world.spawn(*argv, env=env, stderr=errors)
        Path(errors.name).rename(f"/tmp/errors-{process.pid}")
        return process

    def output(self, *argv: str, env: dict[str, str] | None = None) -> str:
        process = self.start(list(argv), env)
        try:
            output = process.communicate(timeout=MOST_SECONDS)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise Failure(f"did not end in {MOST_SECONDS} s") from None
        if process.returncode:
            raise self.failure(process)
        return output

    @staticmethod
    def failure(process: subprocess.Popen) -> Failure:
        lines = Path(f"/tmp/errors-{process.pid}").read_text(errors="replace").strip().splitlines()
        return Failure(" / ".join(lines[-3:]) or "ended without a word")

    def wait_for(self, server: subprocess.Popen, address: str, port: int) -> None:
        eventually(lambda: server.poll() is not None or listens(address, port))
        if server.poll() is not None:
            raise self.failure(server)

    def has(self, program: str) -> bool:
        return shutil.which(program, path=self.world.env["PATH"]) is not None
