"""Results, terminals and waiting."""

import contextlib
import os
import select
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

# Only a failing test waits this long, so it can suit a loaded machine under a sanitizer.
PATIENCE = 60.0

T = TypeVar("T")


@dataclass
class Result:
    code: int  # negative: killed by that signal
    out: str
    err: str


def eventually(condition: Callable[[], T], seconds: float = PATIENCE) -> T:
    """Waits for `condition` to give something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.01)
    return value


def live_processes(text: str = "") -> list[int]:
    """The ids of the processes of this private machine whose command line holds `text`."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            line = (folder / "cmdline").read_bytes().replace(b"\0", b" ")
            if line and text.encode() in line:
                found.append(int(folder.name))
    return found


class Terminal:
    """The user's side of a pseudo-terminal, which is the controlling terminal of `process`."""

    def __init__(self, fd: int, process: subprocess.Popen) -> None:
        self.fd, self.process = fd, process
        self.screen = ""  # all that was read so far
        self._position = 0

    def type(self, keys: str) -> None:
        os.write(self.fd, keys.encode())

    def _read(self, deadline: float) -> bool:
        poller = select.poll()
        poller.register(self.fd, select.POLLIN)
        assert poller.poll(max(0, deadline - time.monotonic()) * 1000), f"the terminal is stuck at {self.screen!r}"
        try:
            self.screen += os.read(self.fd, 65536).decode(errors="replace")
        except OSError:  # EIO: the other side was closed
            return False
        return True

    def expect(self, text: str, seconds: float = PATIENCE) -> str:
        """Waits for `text`. Returns what was shown from the last match to the end of this one."""
        deadline, start = time.monotonic() + seconds, self._position
        while (found := self.screen.find(text, start)) < 0:
            assert self._read(deadline), f"the terminal closed without showing {text!r}: {self.screen!r}"
        self._position = found + len(text)
        return self.screen[start : self._position]

    def wait(self, seconds: float = PATIENCE) -> int:
        """Reads to the end and returns the exit code."""
        deadline = time.monotonic() + seconds
        while self._read(deadline):
            pass
        return self.process.wait(seconds)
