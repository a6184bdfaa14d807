"""Privileges, descriptors, signals and the terminal."""

import fcntl
import os
import signal
import socket
import struct
import termios
from pathlib import Path

import pytest
from fence_support import as_both_users, needs_landlock, succeeding
from harness import SECRET, World, eventually, live_processes

pytestmark = [as_both_users, pytest.mark.usefixtures("user")]

# Prints each signal that arrives. The wake-up pipe gets a byte for every single one.
COUNT_SIGNALS = """
    import os, signal
    seen, sink = os.pipe(); os.set_blocking(sink, False); signal.set_wakeup_fd(sink)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGWINCH):
        signal.signal(number, lambda *_: None)
    print("ready", flush=True)
    while True: print(signal.Signals(os.read(seen, 1)[0]).name, flush=True)
"""


def test_no_capabilities_and_no_way_to_gain_any(world: World) -> None:
    status = dict(line.split(":\t") for line in world.sh("cat /proc/self/status").out.splitlines() if ":\t" in line)
    assert {int(status[name], 16) for name in ("CapEff", "CapPrm", "CapInh", "CapAmb", "CapBnd")} == {0}
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")


def test_system_calls_that_lead_out_are_refused(world: World) -> None:
    result = world.python("""
        import ctypes, errno, platform, socket
        libc = ctypes.CDLL(None, use_errno=True)
        keyctl = 250 if platform.machine() == "x86_64" else 219
        for call in (lambda: libc.syscall(keyctl, 0, -3, 0), lambda: libc.syscall(425, 0, None),
                     lambda: libc.socket(socket.AF_VSOCK, 1, 0),
                     lambda: libc.ioctl(-1, ctypes.c_ulong(1 << 32 | 0x5412))):
            print(call(), errno.errorcode[ctypes.get_errno()])""")
    assert result.out.splitlines() == ["-1 ENOSYS", "-1 ENOSYS", "-1 EAFNOSUPPORT", "-1 EPERM"]


def test_a_second_sandbox_fails_and_says_why(world: World) -> None:
    assert succeeding(world, ["unshare -U true", "unshare -Um true"]) == ["unshare -U true"]
    world.write("~/.ssh/key", "")
    result = world.sh("postern run --audit inner.jsonl -- echo ran")
    assert (result.code, result.out) == (125, "")
    assert "already inside a postern fence" in result.err


def test_credential_variables_are_withheld_and_named(world: World) -> None:
    env = {"GITHUB_TOKEN": "private", "DATABASE_URL": "postgres://app:private@db/app", "KEYBOARD": "public"}
    result = world.sh("env; cat /proc/*/environ /proc/*/cmdline", env=env)
    assert "private" not in result.out
    assert "KEYBOARD=public" in result.out
    assert "withheld: DATABASE_URL, GITHUB_TOKEN" in result.err
    assert world.sh("echo $GITHUB_TOKEN", "--pass-env", "GITHUB_TOKEN", env=env).out == "private\n"


@pytest.mark.unsanitized
def test_the_first_process_holds_no_secret(world: World) -> None:
    options = ("--allow", "api.test", "--secret", "API_KEY=api.test")
    run = world.spawn("postern", "run", *options, "--", "sh", "-c", "echo up; read go", env={"API_KEY": SECRET})
    assert run.stdout.readline() == "up\n"
    [init] = live_processes("fence-init")
    maps = Path(f"/proc/{init}/maps").read_text()
    memory = b""
    with open(f"/proc/{init}/mem", "rb", buffering=0) as file:
        for span, rights, *_ in map(str.split, maps.splitlines()):
            start, end = (int(part, 16) for part in span.split("-"))
            if rights.startswith("rw") and end - start < 1 << 26:
                memory += os.pread(file.fileno(), end - start, start)
    assert b"API_KEY" in memory
    assert SECRET.encode() not in memory


def test_pipes_and_files_pass_but_sockets_and_folders_do_not(world: World) -> None:
    world.write("Makefile", b"all:\n\t+postern run --quiet -- $(MAKE) -s inner\ninner:\n\techo made\n")
    result = world.call("bash", "-c", "postern run --quiet -- cat <(echo piped) /dev/fd/7 7< <(echo 7); make -s -j2")
    assert (result.out, result.err) == ("piped\n7\nmade\n", "")
    ours, theirs = socket.socketpair()
    folder = os.open(world.home, os.O_RDONLY)
    attempts = [f"test -e /dev/fd/{number}" for number in (theirs.fileno(), folder)]
    with ours, theirs:
        assert succeeding(world, attempts, pass_fds=[theirs.fileno(), folder]) == []
    os.close(folder)
    assert world.sh("ls /proc/$$/fd").out.split() == ["0", "1", "2"]


def test_standard_descriptors_may_be_closed_or_socket_pairs_but_not_network_sockets(world: World) -> None:
    assert world.outside("postern run -- sh -c 'test -e /dev/fd/0 || echo closed' <&-").out == "closed\n"
    ours, theirs = socket.socketpair()
    with ours, theirs, socket.socket() as network:
        assert world.finish(world.spawn("postern", "run", "--", "echo", "paired", stdout=theirs)).code == 0
        assert ours.recv(99) == b"paired\n"
        result = world.finish(world.spawn("postern", "run", "--", "true", stdin=network))
    assert result.code == 125
    assert "stdin" in result.err


@pytest.mark.parametrize("number", [0, 5])
def test_a_descriptor_that_a_secret_came_from_is_withheld(world: World, number: int) -> None:
    world.write("~/key", SECRET)
    world.write("p.yaml", f"secrets:\n  KEY:\n    from: {{file: /dev/fd/{number}}}\n    hosts: [api.test]\n")
    command = f"sh -c 'echo ran; cat /dev/fd/{number} ~/key; cat <&{number}'"
    assert world.outside(f"postern run --policy p.yaml -- {command} {number}< ~/key").out == "ran\n"


def test_exit_codes_and_death_by_signal(world: World) -> None:
    world.write("plain", "")
    world.write("dos.sh", b"#!/bin/sh\r\n", 0o755)
    codes = [world.postern("run", "--", name).code for name in ("./plain", "./dos.sh", "./absent", "absent")]
    assert codes == [126, 126, 127, 127]
    assert "sh -c" in world.postern("run", "--", "make && make test").err
    assert world.sh("kill -KILL $$").code == -signal.SIGKILL


def test_ignored_signals_and_limits_are_inherited(world: World) -> None:
    show = "sh -c 'ulimit -n; umask; exec grep ^Sig[IB] /proc/self/status'"
    setup = "trap '' HUP; ulimit -Sn 300; umask 027; exec "
    assert world.outside(setup + "postern run -- " + show).out == world.outside(setup + show).out


@pytest.mark.parametrize("end", ["exit", "kill"])
def test_nothing_outlives_the_run(world: World, end: str) -> None:
    run = world.spawn("postern", "run", "--", "sh", "-c", "setsid sleep 600.$((1+1)) & read go")
    eventually(lambda: live_processes("sleep 600.2"))
    if end == "kill":
        run.kill()
    world.finish(run, "go\n")
    eventually(lambda: not live_processes("sleep 600.2") and not live_processes("fence-init"))


def test_a_signal_arrives_once_whether_sent_to_postern_or_to_its_group(world: World) -> None:
    run = world.spawn("postern", "run", "--", "/usr/bin/python3", world.write("count.py", COUNT_SIGNALS))
    assert run.stdout.readline() == "ready\n"
    for send in (os.kill, os.killpg, os.killpg, os.kill):
        send(run.pid, signal.SIGTERM)
        assert run.stdout.readline() == "SIGTERM\n"
        os.kill(run.pid, signal.SIGWINCH)  # delivered after SIGTERM, so the next one cannot merge with that
        assert run.stdout.readline() == "SIGWINCH\n"


def test_a_rare_signal_reaches_the_command_too(world: World) -> None:
    numbers = [signal.SIGABRT, signal.SIGXCPU, signal.SIGPWR, signal.SIGRTMIN + 3]
    source = f"""
        import signal
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()); print("ready", flush=True)
        for _ in range({len(numbers)}): print(signal.sigwaitinfo(signal.valid_signals()).si_signo, flush=True)"""
    run = world.spawn("postern", "run", "--", "/usr/bin/python3", world.write("wait.py", source))
    assert run.stdout.readline() == "ready\n"
    for number in numbers:
        run.send_signal(number)
        assert run.stdout.readline() == f"{number:d}\n"
    assert world.finish(run).code == 0


@needs_landlock(6)
def test_signalling_its_own_group_reaches_nothing_outside(world: World) -> None:
    assert world.outside("postern run -- sh -c 'kill -KILL 0'; echo alive $?").out == "alive 137\n"


def test_ctrl_c_and_resizing_arrive_once(world: World) -> None:
    terminal = world.terminal("postern", "run", "--", "/usr/bin/python3", world.write("count.py", COUNT_SIGNALS))
    terminal.expect("ready")
    for rows in (30, 31, 32):
        terminal.type("\x03")
        terminal.expect("SIGINT")
        fcntl.ioctl(terminal.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, 80, 0, 0))
        terminal.expect("SIGWINCH")
        terminal.process.send_signal(signal.SIGUSR1)
        terminal.expect("SIGUSR1")
    assert (terminal.screen.count("SIGINT"), terminal.screen.count("SIGWINCH")) == (3, 3)


@pytest.mark.parametrize("stop", ["", "kill -TSTP 0"])
@pytest.mark.parametrize("ending", ["", "| cat"])
def test_stopping_and_fg(world: World, stop: str, ending: str) -> None:
    world.write("ask.sh", f"echo ready\n{stop}\nread word; echo got-$word")
    terminal = world.terminal("bash", "--norc", "-i")
    terminal.type(f"postern run -- sh ask.sh {ending}\n")
    if not stop:
        terminal.expect("ready")
        terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.expect("ask.sh")
    terminal.type("fg\n")
    terminal.expect("ask.sh")
    terminal.type("word\n")
    terminal.expect("got-word")


def test_postern_goes_on_when_only_the_command_is_continued(world: World) -> None:
    script = "exec 3<&0; (read go <&3; kill -CONT $$) & kill -STOP $$; echo on"
    run = world.spawn("postern", "run", "--", "sh", "-c", script, start_new_session=False, process_group=0)
    eventually(lambda: ") T " in Path(f"/proc/{run.pid}/stat").read_text())
    assert world.finish(run, "go\n").out == "on\n"


@pytest.mark.parametrize("shell", ["bash --norc -i", "sh"])
def test_an_interactive_shell_gives_the_terminal_back(world: World, shell: str) -> None:
    terminal = world.terminal("sh", "-c", f"postern run -- {shell}; echo back-$?; read word; echo got-$word")
    terminal.type("echo in-$((1+1)); exit\n")
    terminal.expect("in-2")
    terminal.expect("back-0")
    terminal.type("word\n")
    terminal.expect("got-word")


def test_terminals_work_and_those_outside_are_out_of_reach(world: World) -> None:
    world.write(
        "terminals.py",
        """
        import fcntl, multiprocessing, os, termios
        print("others", sorted(os.listdir("/dev/pts")))
        with open(os.ttyname(0), "w") as named, open("/dev/tty", "w") as own, open("/dev/stderr", "w") as errors:
            for file in (named, own, errors): print("written", file=file, flush=True)
        ours, theirs = os.openpty(); os.write(theirs, b"pty"); print(os.read(ours, 3))
        with multiprocessing.Pool(2) as pool: print(pool.map(abs, [-1, -2]))
        try: fcntl.ioctl(0, termios.TIOCSTI, b" ")
        except PermissionError: print("cannot type")""",
    )
    terminal = world.terminal("postern", "run", "--quiet", "--", "/usr/bin/python3", "terminals.py")
    assert terminal.wait() == 0
    assert terminal.screen.splitlines() == ["others ['ptmx']", *["written"] * 3, "b'pty'", "[1, 2]", "cannot type"]
