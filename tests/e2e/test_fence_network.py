"""Unix sockets, and the network as the kernel shows it inside."""

import errno
import socket

import pytest
from fence_support import LANDLOCK_CREATE_RULESET, SECCOMP, as_both_users, needs_landlock, without_call
from harness import World

pytestmark = [as_both_users, pytest.mark.usefixtures("user")]

PIDFD_GETFD = 438

TRY_SOCKETS = """
    import socket, sys
    def attempt(name, action):
        try: action(); print(name)
        except OSError: pass
    def inside():
        server = socket.socket(socket.AF_UNIX); server.bind("inside.sock"); server.listen()
        socket.socket(socket.AF_UNIX).connect("inside.sock")
    print("up", flush=True); sys.stdin.readline()
    for name in ("early.sock", "late.sock"): attempt(name, lambda: socket.socket(socket.AF_UNIX).connect(name))
    attempt("abstract", lambda: socket.socket(socket.AF_UNIX).connect("\\0postern-test"))
    attempt("datagram", lambda: socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"x", "datagram.sock"))
    attempt("inside", inside)
    attempt("pair", socket.socketpair)
"""


def sockets_reached(world: World, *postern: str) -> tuple[list[str], str]:
    def bound(name: str, kind: int = socket.SOCK_STREAM) -> socket.socket:
        server = socket.socket(socket.AF_UNIX, kind)
        server.bind(name if name.startswith("\0") else str(world.path(name)))
        if kind == socket.SOCK_STREAM:
            server.listen()
        world.own()
        return server

    with bound("early.sock"), bound("\0postern-test"), bound("datagram.sock", socket.SOCK_DGRAM):
        run = world.spawn(*postern, "--", "/usr/bin/python3", world.write("try.py", TRY_SOCKETS))
        assert run.stdout.readline() == "up\n"
        with bound("late.sock"):
            result = world.finish(run, "go\n")
    return result.out.split(), result.err


@needs_landlock(9)
def test_only_unix_sockets_made_inside_work(world: World) -> None:
    assert sockets_reached(world, "postern", "run")[0] == ["inside", "pair"]


@needs_landlock(9)
def test_allow_socket_opens_just_that_one(world: World) -> None:
    assert sockets_reached(world, "postern", "run", "--allow-socket", "early.sock")[0] == [
        "early.sock",
        "inside",
        "pair",
    ]


def test_without_landlock_only_unix_sockets_made_inside_work(world: World) -> None:
    older_kernel = without_call(world, LANDLOCK_CREATE_RULESET, errno.ENOSYS)
    assert sockets_reached(world, *older_kernel, "postern", "run")[0] == ["inside", "pair"]
    assert world.call(*older_kernel, "postern", "doctor").code == 0


@pytest.mark.parametrize("missing", [SECCOMP, PIDFD_GETFD])
def test_with_neither_landlock_nor_a_listener_all_unix_sockets_are_refused(world: World, missing: int) -> None:
    machine = without_call(world, LANDLOCK_CREATE_RULESET, errno.ENOSYS) + without_call(world, missing, errno.EPERM)
    reached, said = sockets_reached(world, *machine, "postern", "run")
    assert reached == ["pair"]
    assert "all Unix sockets refused" in said.splitlines()[0]
    asked = world.call(*machine, "postern", "run", "--allow-socket", ".", "--", "echo", "ran")
    assert (asked.code, asked.out) == (125, "")
    assert "--forward-port" in asked.err


@pytest.mark.parametrize("allowed", ["early.sock", "."])
def test_without_landlock_allow_socket_opens_that_one_and_those_made_inside(world: World, allowed: str) -> None:
    older_kernel = without_call(world, LANDLOCK_CREATE_RULESET, errno.ENOSYS)
    reached, _ = sockets_reached(world, *older_kernel, "postern", "run", "--allow-socket", allowed)
    assert reached == ["early.sock", "inside", "pair"]


def test_without_landlock_allow_socket_leaves_other_connections_as_they_were(world: World) -> None:
    world.http("api.test")
    world.path("allowed").mkdir()
    script = world.write(
        "try.py",
        """
        import errno, multiprocessing, os, socket, subprocess, threading
        def outcome(address, family=socket.AF_UNIX):
            return errno.errorcode.get(socket.socket(family).connect_ex(address), "ok")
        if __name__ == "__main__":
            with multiprocessing.get_context("forkserver").Manager() as manager: print(manager.list([1]))
            subprocess.run("curl -s https://api.test/; curl -s --noproxy '*' https://api.test/", shell=True)
            os.rename("outside.sock", "allowed/moved.sock")
            print(*map(outcome, ("allowed/moved.sock", "absent", "try.py")), outcome(("127.0.0.1", 9), socket.AF_INET))
            server = socket.socket(socket.AF_UNIX); server.bind("\\0own"); server.listen(0)
            crowd = [threading.Thread(target=lambda: print(outcome("\\0own"), end="")) for _ in range(4)]
            for thread in crowd: thread.start()
            for thread in crowd: outcome("absent"); server.accept()
            for thread in crowd: thread.join()""",
    )
    older_kernel = without_call(world, LANDLOCK_CREATE_RULESET, errno.ENOSYS)
    with socket.create_server(str(world.path("outside.sock")), family=socket.AF_UNIX):
        world.own()
        options = ("--allow", "api.test", "--allow-socket", "allowed")
        result = world.call(*older_kernel, "postern", "run", *options, "--", "/usr/bin/python3", "-u", script)
    assert result.out.splitlines() == ["[1]", "hello", "hello", "EACCES ENOENT ECONNREFUSED ECONNREFUSED", "ok" * 4]


def test_udp_fails_at_once_except_on_loopback(world: World) -> None:
    result = world.python("""
        import socket
        own = socket.socket(type=socket.SOCK_DGRAM); own.bind(("127.0.0.1", 0)); own.sendto(b"own", own.getsockname())
        print(own.recv(9))
        try: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("api.test", 443))
        except PermissionError: print("refused")""")
    assert result.out == "b'own'\nrefused\n"


def test_an_ipv6_address_is_captured(world: World) -> None:
    origin = world.tcp("db.test", 5432, lambda client: client.sendall(b"banner"), at="public6")
    source = f"import socket; print(socket.create_connection(({origin.address!r}, 5432)).recv(9))"
    assert world.python(source, "--allow", f"[{origin.address}]:5432").out == "b'banner'\n"


def test_lookups_ignore_the_machines_own_name_service(world: World) -> None:
    world.write("/etc/nsswitch.conf", "passwd: files\nhosts: resolve [!UNAVAIL=return] myhostname\n")
    world.write("/etc/hosts", "10.9.9.9 listed.test\n")
    world.path("/etc/resolv.conf").unlink()
    world.path("/etc/resolv.conf").symlink_to("../run/systemd/resolve/stub-resolv.conf")
    result = world.python("""
        import socket
        for name in ("listed.test", "other.test", socket.gethostname(), "localhost"):
            print(socket.getaddrinfo(name, 80, socket.AF_INET, flags=socket.AI_ADDRCONFIG)[0][4][0][:6])
        socket.create_server(("127.0.0.1", 80))""")
    assert (result.code, result.out.split()) == (0, ["44.128", "44.128", "127.0.", "127.0."])
    assert not world.dns.lookups
