"""Measures postern beside its peers, in one private network. docs/performance.md has the method."""

import argparse
import contextlib
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import page
from contenders import CONTENDERS, Seat
from harness import machine
from meters import Trial
from results import Result
from rows import ROWS, Row
from stage import Failure, Stage
from tables import details, summary


def parse_options() -> argparse.Namespace:
    build, rows = machine.CHECKOUT / "build", [row.name for row in ROWS]
    packaged = machine.CHECKOUT / "build-deb/postern"
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("--rows", nargs="+", choices=rows, default=rows, metavar="ROW", help=", ".join(rows))
    add("--only", nargs="+", choices=CONTENDERS, default=CONTENDERS, metavar="NAME", help=", ".join(CONTENDERS))
    add("--quick", action="store_true", help="one round, with only postern's CONNECT entry and the references")
    add("--rounds", type=int, help="of samples (default: 9)")
    add("--seconds", type=float, default=0.3, help="of load in each sample (default: %(default)s)")
    add("--postern", type=Path, default=build / "postern", metavar="FILE", help="the binary to measure")
    add("--packaged", type=Path, default=packaged, metavar="FILE", help="the Debian package's binary")
    add("--write", action="store_true", help="put the tables and the chart into docs/performance.md and the README")
    options = parser.parse_args()
    if options.write and (options.quick or options.rows is not rows or options.only is not CONTENDERS):
        parser.error("--write replaces all the published results, so it needs every row and contender")
    if options.write and not options.packaged.exists():
        parser.error(f"--write needs {options.packaged}: run `scripts/build deb`")
    options.rounds = options.rounds or (1 if options.quick else 9)
    if options.quick and options.only is CONTENDERS:
        options.only = ["postern", *(name for name, each in CONTENDERS.items() if each.kind == "reference")]
    return options


@contextlib.contextmanager
def noting_failure(result: Result, name: str) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        result.samples.pop(name, None)
        result.absent[name] = f"failed: {failure}"


def measure(stage: Stage, row: Row, options: argparse.Namespace) -> Result:
    """Contenders take turns, round after round, so that a slow spell of the machine falls on all of them."""
    result, seats = Result(row), dict[str, Seat]()
    yardsticks = {target.reference for target in row.targets}
    with contextlib.ExitStack() as stack:
        for name in filter(options.only.__contains__, row.contenders.split()):
            if not stage.has(CONTENDERS[name].program):
                result.absent[name] = "missing"
                continue
            with noting_failure(result, name):
                seats[name] = stack.enter_context(CONTENDERS[name].seated(stage, row.job))
        for turn in range(1 if row.once else options.rounds):
            for name in [name for name in seats if name not in result.absent][:: -1 if turn % 2 else 1]:
                is_rival = CONTENDERS[name].kind == "rival"
                if is_rival and turn and name not in yardsticks:  # slow, and too far off for noise to matter
                    continue
                with noting_failure(result, name):
                    sample = row.meter(Trial(stage, seats[name], options.seconds, is_rival))
                    result.samples.setdefault(name, {})[turn] = sample
    return result


def main() -> int:
    options = parse_options()
    machine.enter(sys.argv)
    stage = Stage(options.postern, options.packaged)
    results = []
    for row in ROWS:
        if row.name in options.rows:
            start = time.monotonic()
            results.append(measure(stage, row, options))
            print(f"{row.name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
            print(details(results[-1]), flush=True)
    print(summary(results))
    if options.write:
        page.write(stage, results, options.rounds, options.seconds)
    return int(any(CONTENDERS[name].kind == "postern" for result in results for name in result.absent))


if __name__ == "__main__":
    sys.exit(main())
