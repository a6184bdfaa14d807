"""What stands in for Landlock on the kernels that lack it: the command's own Unix sockets, and its process group."""

import errno
import socket

from fence_support import LANDLOCK_CREATE_RULESET, SECCOMP, without_call
from harness import World


def on_older_kernel(world: World, source: str, *before: str) -> list[str]:
    older_kernel = without_call(world, LANDLOCK_CREATE_RULESET, errno.ENOSYS)
    script = world.write("try.py", source)
    result = world.call(*before, *older_kernel, "postern", "run", "--", "/usr/bin/python3", "-u", script)
    assert result.code == 0, result
    return result.out.split()


def test_closed_sockets_use_up_no_descriptors_and_open_ones_stay_reachable(world: World) -> None:
    source = """
        import socket
        first = socket.create_server("first", family=socket.AF_UNIX)
        for n in range(600):
            with socket.create_server(f"s{n}", family=socket.AF_UNIX), socket.socket(socket.AF_UNIX) as client:
                client.connect(f"s{n}")
        print(socket.socket(socket.AF_UNIX).connect_ex("first"))"""
    assert on_older_kernel(world, source, "prlimit", "--nofile=128") == ["0"]


def test_errors_are_those_of_the_kernel(world: World) -> None:
    socket.create_server(str(world.path("stale")), family=socket.AF_UNIX).close()
    world.own()
    source = """
        import errno, os, socket
        def outcome(path): return errno.errorcode.get(socket.socket(socket.AF_UNIX).connect_ex(path), "ok")
        server = socket.socket(socket.AF_UNIX); server.bind("own")
        print(outcome("stale"), outcome("own"))
        server.listen()
        print(outcome("own"), outcome(f"/proc/self/fd/{os.open('.', os.O_PATH)}/own"))
        os.chmod("own", 0)
        print(outcome("own"))"""
    assert on_older_kernel(world, source) == ["ECONNREFUSED", "ECONNREFUSED", "ok", "ok", "EACCES"]


def test_a_signal_or_a_time_limit_ends_a_connect_that_waits(world: World) -> None:
    source = """
        import errno, signal, socket, struct
        server = socket.create_server("full", family=socket.AF_UNIX, backlog=0)
        first = socket.socket(socket.AF_UNIX); first.connect("full")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try: signal.setitimer(signal.ITIMER_REAL, 0.1); socket.socket(socket.AF_UNIX).connect("full")
        except KeyboardInterrupt: print("interrupted")
        limited = socket.socket(socket.AF_UNIX)
        limited.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 0, 20000))
        print(errno.errorcode[limited.connect_ex("full")])"""
    assert on_older_kernel(world, source) == ["interrupted", "EAGAIN"]


def test_a_datagram_pair_works_and_reaches_no_path(world: World) -> None:
    source = """
        import contextlib, socket
        one, other = socket.socketpair(type=socket.SOCK_DGRAM)
        one.send(b"ab"); one.send(b"c")
        print(other.recv(9).decode(), other.recv(9).decode(), one.get_inheritable())
        with contextlib.suppress(OSError): one.sendto(b"x", "outside")
        with contextlib.suppress(OSError): one.connect("outside"); one.send(b"x")"""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as outside:
        outside.bind(str(world.path("outside")))
        world.own()
        assert on_older_kernel(world, source) == ["ab", "c", "False"]
        outside.sendto(b"first", outside.getsockname())
        assert outside.recv(9) == b"first"


def test_the_command_can_neither_end_the_broker_nor_take_its_place(world: World) -> None:
    source = f"""
        import ctypes, os, signal, socket, struct
        for thread in os.listdir("/proc/1/task"): os.kill(int(thread), signal.SIGKILL)
        allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
        ctypes.CDLL(None, use_errno=True).syscall({SECCOMP}, 1, 8, struct.pack("HP", 1, ctypes.addressof(allow)))
        server = socket.create_server("own", family=socket.AF_UNIX)
        print(ctypes.get_errno(), socket.socket(socket.AF_UNIX).connect_ex("own"))"""
    assert on_older_kernel(world, source) == [str(errno.EBUSY), "0"]


def test_kill_0_stays_inside(world: World) -> None:
    older_kernel = " ".join(without_call(world, LANDLOCK_CREATE_RULESET, errno.ENOSYS))
    inside = """sleep 99 & a=$!; trap "echo caught" TERM; kill 0; wait $a; echo $?; kill -9 0"""
    script = world.write("group.sh", f"{older_kernel} postern run -- sh -c '{inside}'; echo outside $?")
    assert world.call("setsid", "-w", "sh", script).out.split() == ["caught", "143", "outside", "137"]


def test_runs_count_their_processes_from_different_numbers(world: World) -> None:
    assert len({world.sh("echo $$").out for _ in range(3)}) > 1


def test_before_linux_5_19_a_call_that_a_signal_restarts_is_made_once(world: World) -> None:
    # Such a kernel refuses the flag that keeps signals from a call that is being handled.
    older_still = f"""
        import ctypes, os, struct, sys
        steps = [(0x20, 0, 0, 0), (0x15, 0, 3, {SECCOMP}), (0x20, 0, 0, 24), (0x45, 0, 1, 32),
                 (6, 0, 0, 0x50000 | {errno.EINVAL}), (6, 0, 0, 0x7FFF0000)]
        program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        prctl = ctypes.CDLL(None).prctl
        assert prctl(38, 1, 0, 0, 0) == 0
        assert prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0) == 0
        os.execvp(sys.argv[1], sys.argv[1:])"""
    source = """
        import os, signal, socket
        server = socket.create_server("own", family=socket.AF_UNIX)
        print(socket.socket(socket.AF_UNIX).connect_ex("own"))
        signals, wakeup = os.pipe2(os.O_NONBLOCK); signal.set_wakeup_fd(wakeup)
        signal.signal(signal.SIGUSR1, lambda *_: None); signal.siginterrupt(signal.SIGUSR1, False)
        os.kill(0, signal.SIGUSR1)
        print(len(os.read(signals, 99)))"""
    wrapper = str(world.write("older_still.py", older_still))
    assert on_older_kernel(world, source, "setsid", "-w", "/usr/bin/python3", wrapper) == ["0", "1"]


def test_calls_are_answered_while_several_connects_wait(world: World) -> None:
    source = """
        import os, socket, threading
        server = socket.create_server("full", family=socket.AF_UNIX, backlog=0)
        first = socket.socket(socket.AF_UNIX); first.connect("full")
        clients = [socket.socket(socket.AF_UNIX) for _ in range(3)]
        threads = [threading.Thread(target=client.connect, args=["full"]) for client in clients]
        for thread in threads: thread.start()
        for made in range(100_000):
            os.mkdir(f"folder{made}")
            if len(os.listdir("/proc/1/task")) >= 5: break
        print(made < 99_999, all(thread.is_alive() for thread in threads))
        for _ in range(4): server.accept()
        for thread in threads: thread.join()
        print(*(client.getpeername() for client in clients))"""
    assert on_older_kernel(world, source) == ["True", "True", "full", "full", "full"]


def test_each_thread_and_process_connects_its_own_socket(world: World) -> None:
    source = """
        import errno, os, socket, threading
        server = socket.create_server(("127.0.0.1", 0))
        closed = socket.socket(); closed.bind(("127.0.0.1", 0))
        def check():
            with socket.create_connection(server.getsockname()) as client, socket.socket() as refused:
                same = server.accept()[1] == client.getsockname()
                print(same, errno.errorcode[refused.connect_ex(closed.getsockname())])
        check()
        if os.fork() == 0: check(); os._exit(0)
        os.wait()
        thread = threading.Thread(target=check); thread.start(); thread.join()
        check()"""
    assert on_older_kernel(world, source) == ["True", "ECONNREFUSED"] * 4
