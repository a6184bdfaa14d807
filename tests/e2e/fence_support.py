"""What the tests of the fence share."""

import ctypes
import platform
import time

import pytest
from harness import World, eventually

GIT = "git -c user.name=t -c user.email=t@example.test -c protocol.file.allow=always -c init.defaultBranch=main"

as_both_users = pytest.mark.parametrize(
    "user", [pytest.param("ordinary"), pytest.param("root", marks=pytest.mark.root)]
)

CLOCK_REALTIME_COARSE = 5
LANDLOCK_CREATE_RULESET = 444
CLONE = 56 if platform.machine() == "x86_64" else 220
SECCOMP = 317 if platform.machine() == "x86_64" else 277

_REFUSE_CALL = """
    import ctypes, os, struct, sys
    number, code = int(sys.argv[1]), int(sys.argv[2])
    steps = [(0x20, 0, 0, 0), (0x15, 0, 1, number), (0x06, 0, 0, 0x50000 | code), (0x06, 0, 0, 0x7FFF0000)]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(38, 1, 0, 0, 0) == 0
    assert prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0) == 0
    os.execvp(sys.argv[3], sys.argv[3:])
"""


def without_call(world: World, number: int, code: int) -> list[str]:
    """The words that run a program on a kernel which answers one system call with the error `code`."""
    return ["/usr/bin/python3", str(world.write("~/refuse_call.py", _REFUSE_CALL)), str(number), str(code)]


def prepare(world: World, script: str) -> None:
    """Returns in a later tick of the files' clock, or postern could take these changes for the next command's."""
    result = world.outside("set -e\n" + script)
    assert result.code == 0, result
    done = time.time_ns()
    eventually(lambda: time.clock_gettime_ns(CLOCK_REALTIME_COARSE) > done)


def succeeding(world: World, attempts: list[str], *options: str, **how: object) -> list[str]:
    """Tries each shell command in one run, and returns those that worked."""
    script = "".join(f"if ( {attempt} ) >/dev/null; then echo {n}; fi\n" for n, attempt in enumerate(attempts))
    return [attempts[int(n)] for n in world.sh(script, *options, **how).out.split()]


def refusal(world: World, *options: str, **how: object) -> str:
    """Insists that postern refuses to start the command, and returns why."""
    result = world.postern("run", *options, "--", "echo", "ran", **how)
    assert (result.code, result.out) == (125, "")
    return result.err


def needs_landlock(version: int) -> pytest.MarkDecorator:
    found = ctypes.CDLL(None).syscall(LANDLOCK_CREATE_RULESET, None, 0, 1)
    return pytest.mark.skipif(found < version, reason=f"needs Landlock {version}")
