"""Moves this program into private namespaces and furnishes them: a user, /etc, /home and temporary folders."""

import ctypes
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

USER = "tester"
USER_ID = 2000
HOME = Path("/home", USER)
SHARED = Path("/run/shared")  # not in /home, which a fence closes
TOOLS = SHARED / "tools"
PATH = f"{SHARED}/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
RESOLVER_ADDRESS = "127.0.0.53"
CHECKOUT = Path(__file__).resolve().parents[3]

_INSIDE = "POSTERN_IN_PRIVATE_MACHINE"
_MS_BIND_REC = 0x5000
_MNT_DETACH = 2
_libc = ctypes.CDLL(None, use_errno=True)


def system_call(name: str, *arguments: object) -> None:
    if getattr(_libc, name)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{name}{arguments}: {os.strerror(ctypes.get_errno())}")


def mount(kind: str, target: Path, options: str) -> None:
    system_call("mount", kind.encode(), bytes(target), kind.encode(), 0, options.encode())


def bind(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    system_call("mount", bytes(source), bytes(target), None, _MS_BIND_REC, None)


def unmount(target: Path) -> None:
    system_call("umount2", bytes(target), _MNT_DETACH)


def has_many_users() -> bool:
    """False when an ordinary user started us: the namespace then has one user, seen as root or as USER."""
    return int(Path("/proc/self/uid_map").read_text().split()[2]) > 1


def as_user() -> list[str]:
    """The words that run a command as USER, without capabilities."""
    if has_many_users():
        return ["/usr/bin/setpriv", f"--reuid={USER_ID}", f"--regid={USER_ID}", "--clear-groups", "--"]
    return ["/usr/bin/unshare", f"--map-user={USER_ID}", f"--map-group={USER_ID}", "--"]


def enter(python_arguments: list[str]) -> None:
    """Starts Python again in new namespaces, unless this is that second start. Nothing in them outlives it."""
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if os.environ.get(_INSIDE) and os.getppid() == 1 and not routes:
        os.environ["PATH"] = PATH
        os.umask(0o022)
        # A background job or nohup starts with these ignored, and every command would inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for number in (signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
            signal.signal(number, signal.SIG_DFL)
        return
    unshare = ["unshare", "--net", "--mount", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid() != 0:
        unshare.append("--map-root-user")
    restriction = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if restriction.exists() and restriction.read_text() == "1\n":
        unshare = ["aa-exec", "--profile=postern", "--", *unshare]  # scripts/setup has loaded it
    init = ["sh", "-c", '"$@"; exit $?', "init"]  # a shell that waits also reaps orphans
    sys.stdout.flush()
    os.execvpe(unshare[0], [*unshare, *init, sys.executable, "-B", *python_arguments], os.environ | {_INSIDE: "1"})


def furnish(postern: Path) -> None:
    """Covers everything through which a test could touch the real machine, and puts `postern` on PATH."""
    checkout = os.open(CHECKOUT, os.O_PATH)
    program = postern.read_bytes()
    # /run holds the sockets of the real machine's name services.
    for folder, mode in {"/home": 755, "/run": 755, "/tmp": 1777, "/var/tmp": 1777, "/dev/shm": 1777}.items():
        mount("tmpfs", Path(folder), f"mode={mode}")
    if not CHECKOUT.exists():
        bind(Path(f"/proc/self/fd/{checkout}"), CHECKOUT)
    os.close(checkout)
    (SHARED / "bin").mkdir(parents=True)
    (SHARED / "bin/postern").write_bytes(program)
    (SHARED / "bin/postern").chmod(0o755)
    _lend_tools()
    _replace_etc()


def _lend_tools() -> None:
    """Shows what scripts/setup put in build-tools/ at TOOLS, since USER may be unable to enter the checkout."""
    if (CHECKOUT / "build-tools").is_dir():
        bind(CHECKOUT / "build-tools", TOOLS)


def _replace_etc() -> None:
    etc = SHARED / "etc"
    # An ordinary user cannot read every file, and no test needs those.
    subprocess.run(["cp", "-dR", "--preserve=mode", "/etc", etc], stderr=subprocess.DEVNULL, check=False)
    shutil.rmtree(etc / "postern", ignore_errors=True)
    for settings in ("gitconfig", "npmrc", "pip.conf"):  # they may name this machine's mirrors
        (etc / settings).unlink(missing_ok=True)
    files = {
        "resolv.conf": f"nameserver {RESOLVER_ADDRESS}\noptions attempts:1 timeout:10\n",
        "hosts": f"127.0.0.1 localhost {socket.gethostname()}\n::1 localhost\n",
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
        "passwd": f"{USER}:x:{USER_ID}:{USER_ID}::{HOME}:/bin/sh\n" + (etc / "passwd").read_text(),
        "group": f"{USER}:x:{USER_ID}:\n" + (etc / "group").read_text(),
    }
    for name, text in files.items():
        (etc / name).unlink(missing_ok=True)
        (etc / name).write_text(text)
    bind(etc, Path("/etc"))
