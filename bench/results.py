"""The samples of one row, and what follows from them."""

import operator
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field

from contenders import CONTENDERS
from meters import Sample
from rows import Row, Target


@dataclass
class Result:
    row: Row
    samples: dict[str, dict[int, Sample]] = field(default_factory=dict)  # by contender and round
    absent: dict[str, str] = field(default_factory=dict)  # "missing", or "failed: why"

    @property
    def units(self) -> list[str]:
        return list(next(iter(self.samples.values()), {0: {}})[0])

    def figures(self, contender: str, unit: str = "") -> list[float]:
        return [sample[unit or self.units[0]] for sample in self.samples[contender].values()]

    def median(self, contender: str, unit: str = "") -> float:
        return statistics.median(self.figures(contender, unit))

    def compared(
        self, contender: str, reference: str, unit: str = "", how: Callable[[float, float], float] = operator.truediv
    ) -> float:
        """The median of the comparisons within each round, so that a slow spell of the machine cancels out."""
        ours, theirs, unit = self.samples[contender], self.samples[reference], unit or self.units[0]
        return statistics.median(how(ours[turn][unit], theirs[turn][unit]) for turn in ours.keys() & theirs.keys())

    def of_kind(self, kind: str) -> list[str]:
        return [name for name in self.samples if CONTENDERS[name].kind == kind]

    def standing(self, target: Target) -> tuple[float, bool] | None:
        """The worst entry point's figure in the target's terms, and whether it meets the target."""
        entries = self.of_kind("postern")
        if not entries or (target.reference and target.reference not in self.samples):
            return None
        if target.reference:
            how = operator.sub if target.form == "more at most" else operator.truediv
            figures = [self.compared(name, target.reference, target.unit, how) for name in entries]
        else:
            figures = [self.median(name, target.unit) for name in entries]
        at_least = target.form == "times at least"
        worst = min(figures) if at_least else max(figures)
        all_ran = not any(CONTENDERS[name].kind == "postern" for name in self.absent)
        return worst, all_ran and (worst >= target.limit if at_least else worst <= target.limit)
