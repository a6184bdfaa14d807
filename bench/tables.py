"""Results as Markdown tables."""

from results import Result
from rows import Target


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"


def table(head: list[str], lines: list[list[str]]) -> str:
    rows = [head, *([cell.replace("|", "/") for cell in line] + [""] * (len(head) - len(line)) for line in lines)]
    widths = [min(40, max(map(len, column))) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "".join("| " + " | ".join(map(str.ljust, row, widths)) + " |\n" for row in rows)


def details(result: Result) -> str:
    """Each contender's median, its least and greatest sample, and its ratio to the reference."""
    references = result.of_kind("reference")[:1]
    lines = []
    for name, samples in result.samples.items():
        line = [name]
        for unit in result.units:
            figures = result.figures(name, unit)
            spread = f" ({number(min(figures))}–{number(max(figures))})" if len(samples) > 1 else ""
            line.append(number(result.median(name, unit)) + spread)
        lines.append(line + [f"{number(result.compared(name, other))}x" for other in references])
    lines += [[name, why] for name, why in result.absent.items()]
    return table([result.row.title, *(result.units or [""]), *(f"to {name}" for name in references)], lines)


def _against(result: Result, target: Target) -> list[str]:
    unit = target.unit or next(iter(result.units), "")
    pattern = {
        "at most": f"{{}} {unit}",
        "times at most": f"{{}}x {target.reference}",
        "times at least": f"{{}}x {target.reference}'s rate",
        "more at most": f"{{}} {unit} over {target.reference}",
    }[target.form]
    goal = ("≥ " if target.form == "times at least" else "≤ ") + pattern.format(f"{target.limit:g}")
    if (standing := result.standing(target)) is None:
        return [goal, "not measured"]
    return [goal, pattern.format(number(standing[0])), "yes" if standing[1] else "**no**"]


def _best(result: Result, kind: str) -> str:
    best = min(result.of_kind(kind), key=result.median, default=None)
    return f"{number(result.median(best))} ({best})" if best else ""


def _lead(result: Result) -> list[str]:
    ours = "".join(f"{number(result.median(name))} {result.units[0]}" for name in result.of_kind("postern")[:1])
    return [result.row.title, ours, _best(result, "rival")]


def headlines(results: list[Result]) -> str:
    lines = [[*_lead(result), _best(result, "reference")] for result in results if result.row.charted]
    return table(["Work", "postern", "Best rival", "Ceiling"], lines)


def summary(results: list[Result]) -> str:
    lines = []
    for result in results:
        lead = _lead(result)
        for target in result.row.targets:
            lines.append(lead + _against(result, target))
            lead = [""] * len(lead)
    return table(["Work", "postern", "Best rival", "Target", "Worst entry point", "Met"], lines)
