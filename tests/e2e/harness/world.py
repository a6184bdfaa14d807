"""What one test has: a fresh home, workspace and /etc, the internet, and ways to run commands."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import machine
from .internet import Internet
from .processes import PATIENCE, Result, Terminal, eventually, live_processes

SECRET = "sk-live-Zk83hTq0WcN5vLy27RbXe94MdUa61PsGf"

Word = str | Path
Environment = Mapping[str, str | None]

_SANITIZERS = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS", "LSAN_OPTIONS")
_SANITIZER_REPORTS = ("ERROR: AddressSanitizer", "ERROR: LeakSanitizer", "WARNING: ThreadSanitizer", ": runtime error:")


class World:
    def __init__(self, internet: Internet, as_root: bool = False) -> None:
        self.http, self.tcp, self.host = internet.http, internet.tcp, internet.host
        self.dns, self.ca, self.network = internet.dns, internet.ca, internet.network
        self.program = machine.SHARED / "bin/postern"
        self.home, self.work = machine.HOME, machine.HOME / "project"
        self.uid = 0 if as_root else machine.USER_ID
        self.env = {"PATH": machine.PATH, "HOME": str(self.home), "USER": machine.USER, "LANG": "C.UTF-8"}
        self.env |= {name: os.environ[name] for name in _SANITIZERS if name in os.environ}
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(internet.reset)
        self._make_folders()
        self._cleanup.callback(self._end_processes, set(live_processes()))

    def _make_folders(self) -> None:
        self.work.mkdir(parents=True)
        self._cleanup.callback(lambda: subprocess.check_call(["rm", "-rf", self.home]))
        layers = Path(tempfile.mkdtemp(prefix="etc-", dir=machine.SHARED))
        self._cleanup.callback(shutil.rmtree, layers)
        for name in ("upper", "work"):
            (layers / name).mkdir()
        options = f"lowerdir={machine.SHARED}/etc,upperdir={layers}/upper,workdir={layers}/work"
        machine.mount("overlay", Path("/etc"), options)
        self._cleanup.callback(machine.unmount, Path("/etc"))
        self.own()

    @staticmethod
    def _end_processes(older: set[int]) -> None:
        """The PID namespace is ours, so whatever is new in it was started by this test."""
        for pid in set(live_processes()) - older:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def close(self) -> None:
        self._cleanup.close()

    def path(self, name: Word) -> Path:
        """`name` is absolute, or starts with ~/, or is relative to the workspace."""
        return self.home / str(name)[2:] if str(name).startswith("~/") else self.work / name

    def own(self) -> None:
        """Gives the user what the test itself has made in the home folder."""
        if self.uid and machine.has_many_users():
            chown = ["chown", "-hR", f"{self.uid}:{self.uid}", str(self.home)]
            eventually(lambda: subprocess.call(chown) == 0)  # it fails if a running program removes a file under it

    def write(self, name: Word, content: str | bytes, mode: int = 0o644) -> Path:
        """Text is dedented and loses its leading newlines; bytes are written as they are."""
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        path.chmod(mode)
        self.own()
        return path

    def read(self, name: Word) -> str:
        return self.path(name).read_text()

    def json(self, name: Word) -> Any:
        return json.loads(self.read(name))

    def json_lines(self, name: Word) -> list[Any]:
        return [json.loads(line) for line in self.read(name).splitlines()]

    def spawn(self, *argv: Word, env: Environment | None = None, cwd: Word = ".", **popen: Any) -> subprocess.Popen:
        """Starts a command as the user, with text pipes. It ends with the test at the latest."""
        environment = {name: value for name, value in (self.env | dict(env or {})).items() if value is not None}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        defaults: dict[str, Any] = {**pipes, "encoding": "utf-8", "errors": "replace", "start_new_session": True}
        launcher = machine.as_user() if self.uid else []
        process = subprocess.Popen([*launcher, *argv], env=environment, cwd=self.path(cwd), **defaults | popen)
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
        return process

    def finish(self, process: subprocess.Popen, stdin: str | None = None, timeout: float = PATIENCE) -> Result:
        out, err = process.communicate(stdin, timeout)
        result = Result(process.returncode, out or "", err or "")
        print(f"$ {process.args!r}\nexit {result.code}\n{result.out[-3000:]}\n{result.err[-6000:]}")  # shown on failure
        assert not any(report in result.err for report in _SANITIZER_REPORTS), result.err
        return result

    def call(self, *argv: Word, stdin: str | None = None, timeout: float = PATIENCE, **how: Any) -> Result:
        return self.finish(self.spawn(*argv, **how), stdin, timeout)

    def outside(self, script: str, **how: Any) -> Result:
        return self.call("sh", "-c", script, **how)

    def postern(self, *arguments: Word, **how: Any) -> Result:
        return self.call(self.program, *arguments, **how)

    def sh(self, script: str, *options: Word, **how: Any) -> Result:
        """Runs a script under `postern run`. Fails unless it started, so that a refusal never passes for a block."""
        result = self.postern("run", *options, "--", "sh", "-c", "echo started\n" + textwrap.dedent(script), **how)
        assert result.out.startswith("started\n"), f"the command did not start: {result}"
        result.out = result.out.removeprefix("started\n")
        return result

    def python(self, source: str, *options: Word, **how: Any) -> Result:
        script = self.write(machine.SHARED / "script.py", source)
        return self.sh(f"exec /usr/bin/python3 {script}", *options, **how)

    def terminal(self, *argv: Word, **how: Any) -> Terminal:
        ours, theirs = os.openpty()
        self._cleanup.callback(os.close, ours)
        if machine.has_many_users():
            os.fchown(theirs, self.uid, self.uid)
        streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        process = self.spawn("setsid", "--ctty", *argv, start_new_session=False, **streams | how)
        os.close(theirs)
        return Terminal(ours, process)
