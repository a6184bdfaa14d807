"""The CPU time and memory of a proxy: a process and all below it, except the load."""

import contextlib
import re
import time
from collections.abc import Iterator
from pathlib import Path

from stage import LOAD


def _family(root: int) -> Iterator[int]:
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            head, _, tail = stat.read_text().rpartition(") ")
            if not head.endswith(f"({LOAD.name}"):
                children.setdefault(int(tail.split()[1]), []).append(int(stat.parent.name))
    waiting = [root]
    while waiting:
        yield (pid := waiting.pop())
        waiting += children.get(pid, [])


def cpu_seconds(root: int) -> float:
    """User and system time. That of reaped children counts too, since a relay may fork for each connection."""
    total = 0.0
    for pid in _family(root):
        with contextlib.suppress(OSError):
            total += time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid(3)
            total += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[13:15])) / 100
    return total


def memory_kib(root: int) -> int:
    """Resident memory that no file backs, shared pages counted once. The kernel's socket buffers are not in it."""
    total = 0
    for pid in _family(root):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
            total += sum(map(int, re.findall(r"Pss_(?:Anon|Shmem):\s*(\d+)", rollup)))
    return total
