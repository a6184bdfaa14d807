"""Writes the measured parts of docs/performance.md and the README, the chart, and bench/results.md."""

import os
import platform
import re
from pathlib import Path

import chart
from contenders import CONTENDERS
from harness import machine
from results import Result
from stage import Stage
from tables import details, headlines, summary

PAGE = machine.CHECKOUT / "docs/performance.md"
_BEGIN, _END = "<!-- bench/run --write replaces what follows. -->\n", "<!-- End of what bench/run writes. -->\n"


def _version(stage: Stage, name: str) -> str:
    contender = CONTENDERS[name]
    if name in ("sandbox-runtime", "varlock"):  # one's --version lags behind, and the other's may call home
        said = (Path(contender.program).resolve().parents[1] / "package.json").read_text().partition('"version"')[2]
    else:
        said = "".join(stage.world.spawn(contender.program, *contender.version).communicate())
    return f"{name} {re.findall(r'[0-9]+(?:[.][0-9]+)+', said)[0]}"


def _conditions(stage: Stage, results: list[Result], rounds: int, seconds: float) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    congestion = Path("/proc/sys/net/ipv4/tcp_congestion_control").read_text().strip()
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    names = [
        name
        for name, contender in CONTENDERS.items()
        if (name == "postern" or contender.program not in ("postern", "postern-packaged", "true"))
        and any(name in result.samples for result in results)
    ]
    return (
        f"Measured on {os.cpu_count()} cores of {model[1] if model else platform.machine()}, {system}, "
        f"Linux {platform.release().partition('-')[0]}, TCP congestion control {congestion};\n"
        f"{rounds} rounds of {seconds:g} s.\n{', '.join(_version(stage, name) for name in names)}.\n"
    )


def _fill(file: Path, text: str) -> None:
    before, rest = file.read_text().split(_BEGIN)
    file.write_text(f"{before}{_BEGIN}\n{text}\n{_END}{rest.split(_END)[1]}")


def write(stage: Stage, results: list[Result], rounds: int, seconds: float) -> None:
    PAGE.with_suffix(".svg").write_text(chart.draw(results))
    parts = [
        _conditions(stage, results, rounds, seconds),
        "![postern beside its peers](performance.svg)\n",
        summary(results),
        "[Every contender's figures](../bench/results.md) have their spread.\n",
    ]
    head = "# Every contender\n\nThe median, with the least and greatest sample in brackets.\n"
    head += "[The method](../docs/performance.md#method).\n"
    (machine.CHECKOUT / "bench/results.md").write_text("\n".join([head, *map(details, results)]))
    _fill(PAGE, "\n".join(parts))
    _fill(machine.CHECKOUT / "README.md", headlines(results))
