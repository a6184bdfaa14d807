"""The samples of one row, and what follows from them."""

import statistics
from dataclasses import dataclass, field

from contenders import CONTENDERS
from meters import Sample
from rows import Row, Target


@dataclass
class Result:
    row: Row
    samples: dict[str, list[Sample]] = field(default_factory=dict)  # by contender
    absent: dict[str, str] = field(default_factory=dict)  # "missing", or "failed: why"

    @property
    def units(self) -> list[str]:
        return list(next(iter(self.samples.values()), [{}])[0])

    def figures(self, contender: str, unit: str = "") -> list[float]:
        return [sample[unit or self.units[0]] for sample in self.samples[contender]]

    def median(self, contender: str, unit: str = "") -> float:
        return statistics.median(self.figures(contender, unit))

    def of_kind(self, kind: str) -> list[str]:
        return [name for name in self.samples if CONTENDERS[name].kind == kind]

    def standing(self, target: Target) -> tuple[float, bool] | None:
        """The worst entry point's figure in the target's terms, and whether it meets the target."""
        figures = [self.median(name, target.unit) for name in self.of_kind("postern")]
        if not figures or (target.reference and target.reference not in self.samples):
            return None
        at_least = target.form == "times at least"
        worst = min(figures) if at_least else max(figures)
        if target.reference:
            reference = self.median(target.reference, target.unit)
            worst = worst - reference if target.form == "more at most" else worst / reference
        all_ran = not any(CONTENDERS[name].kind == "postern" for name in self.absent)
        return worst, all_ran and (worst >= target.limit if at_least else worst <= target.limit)
