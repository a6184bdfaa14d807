"""The ways to take one sample. A sample maps units to figures, and its first unit is the row's main one."""

import contextlib
import json
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from contenders import Seat
from stage import LARGE_BYTES, LOAD, VERDICTS, Stage
from usage import cpu_seconds, memory_kib

Sample = dict[str, float]
RATE = "a second"
IDLE_CPU = "ms CPU in an idle second"


@dataclass(frozen=True)
class Trial:
    stage: Stage
    seat: Seat
    seconds: float
    is_slow: bool  # a rival: it gets less to do where the amount is fixed


Meter = Callable[[Trial], Sample]


class _Load:
    def __init__(self, trial: Trial, process: subprocess.Popen) -> None:
        self._stage, self._process = trial.stage, process
        self.proxy = (trial.seat.server or process).pid
        self._line()

    def _line(self) -> str:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return line
        self._process.wait()
        raise self._stage.failure(self._process)

    def work(self) -> tuple[int, float]:
        print(file=self._process.stdin, flush=True)
        count, seconds = self._line().split()
        return int(count), float(seconds)


@contextlib.contextmanager
def _load(trial: Trial, arguments: str, pinned: bool = True) -> Iterator[_Load]:
    stage, seat = trial.stage, trial.seat
    outer, inner = (stage.proxy_core, stage.load_core) if pinned else ([], [])
    load = [str(LOAD), f"--seconds={trial.seconds}", *seat.route, *arguments.split()]
    process = stage.start([*outer, *seat.kernel, *seat.wrapper, *inner, *load], seat.env)
    try:
        yield _Load(trial, process)
    finally:
        process.communicate()
    if process.returncode:
        raise stage.failure(process)


def _cost(trial: Trial, arguments: str) -> tuple[float, float]:
    """The proxy's CPU seconds for each request, and the requests a second."""
    with _load(trial, arguments) as load:
        before = cpu_seconds(load.proxy)
        count, seconds = load.work()
        return (cpu_seconds(load.proxy) - before) / count, count / seconds


def requests(arguments: str) -> Meter:
    def measure(trial: Trial) -> Sample:
        cpu, rate = _cost(trial, arguments)
        return {"µs CPU": cpu * 1e6, RATE: rate}

    return measure


def efficiency(arguments: str) -> Meter:
    def measure(trial: Trial) -> Sample:
        cpu, rate = _cost(trial, arguments)
        return {"requests a CPU second": 1 / cpu, RATE: rate}

    return measure


def bulk(arguments: str) -> Meter:
    def measure(trial: Trial) -> Sample:
        cpu, rate = _cost(trial, f"--connections=2 {arguments}")
        return {"s CPU/GiB": cpu * 2**30 / LARGE_BYTES, "MiB/s": rate * LARGE_BYTES / 2**20}

    return measure


def idle(arguments: str) -> Meter:
    def measure(trial: Trial) -> Sample:
        connections = 500 if trial.is_slow else 5000
        with _load(trial, f"--mode=hold --connections={connections} {arguments}") as load:
            before = memory_kib(load.proxy)
            load.work()
            time.sleep(0.2)
            cpu = cpu_seconds(load.proxy)
            time.sleep(1)
            cpu = cpu_seconds(load.proxy) - cpu
            return {"KiB": (memory_kib(load.proxy) - before) / connections, IDLE_CPU: cpu * 1e3}

    return measure


def first_request(arguments: str) -> Meter:
    def measure(trial: Trial) -> Sample:
        with _load(trial, f"--mode=cold {arguments}", pinned=False) as load:
            return {"ms": load.work()[1] * 1e3}

    return measure


def verdict(trial: Trial) -> Sample:
    """The policy alone, with no traffic."""
    lines = map(json.loads, trial.stage.output(str(VERDICTS)).splitlines())
    return {"ns CPU": next(line["verdict_ns"] for line in lines if line["rules"] == trial.seat.rules)}


def command(line: str, runs: int = 1, prepare: str = "true", setup: Callable[[Stage], None] | None = None) -> Meter:
    """The median wall time of `line`, with the contender's whole start and end."""

    def measure(trial: Trial) -> Sample:
        if setup:
            setup(trial.stage)
        results = trial.stage.folder() / "hyperfine.json"
        options = ["--shell=none", "--show-output", f"--runs={min(runs, 3) if trial.is_slow else runs}"]
        options += [f"--warmup={int(runs > 1)}", f"--prepare={prepare}", f"--export-json={results}"]
        timed = f"{shlex.join(trial.seat.wrapper)} {line}"
        trial.stage.output(*trial.seat.kernel, "hyperfine", *options, timed, env=trial.seat.env)
        return {"ms": json.loads(results.read_text())["results"][0]["median"] * 1e3}

    return measure


def from_inside(line: str, runs: int) -> Meter:
    """The median wall time of one of an agent's commands. Under postern, the timer is the agent."""

    def measure(trial: Trial) -> Sample:
        seat, results = trial.seat, trial.stage.world.path("hyperfine.json")
        program = seat.wrapper[0]
        outer, inner = (seat.wrapper, [program, "run", "--"]) if program.startswith("postern") else ([], seat.wrapper)
        options = ["--shell=none", f"--runs={runs}", "--warmup=1", f"--export-json={results}"]
        trial.stage.output(*seat.kernel, *outer, "hyperfine", *options, f"{shlex.join(inner)} {line}", env=seat.env)
        return {"ms": json.loads(results.read_text())["results"][0]["median"] * 1e3}

    return measure


_CONNECTS = """
import socket, statistics, time
server, times = socket.create_server(("127.0.0.1", 0)), []
for _ in range(1000):
    with socket.socket() as client:
        address, start = server.getsockname(), time.perf_counter()
        client.connect(address)
        times.append(time.perf_counter() - start)
        server.accept()[0].close()
print(statistics.median(times))
"""


def loopback_connect(trial: Trial) -> Sample:
    seat = trial.seat
    return {
        "µs": float(trial.stage.output(*seat.kernel, *seat.wrapper, "python3", "-c", _CONNECTS, env=seat.env)) * 1e6
    }
