"""Turns a figure into one of three conclusions, against a stated band."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from judgekit.records.estimate import Estimate
from judgekit.results.audit import Bias, Status
from judgekit.stats.forecast import more_prompts
from judgekit.stats.intervals import ALPHA

Figure = Callable[[float], Estimate | None]
"""An estimate at any level of significance."""


@dataclass(frozen=True)
class Auditor:
    """Shares one 5% chance of a false accusation among all the tests of an audit."""

    tolerance: float
    tests: int

    @property
    def alpha(self) -> float:
        return ALPHA / self.tests

    def around(self, name: str, figure: Figure, fair: float, detail: str = "", *, upward_only: bool = False) -> Bias:
        """Biased: surely not the fair value, and estimated outside the band. Within: the whole interval is inside."""
        band = (-1.0 if upward_only else fair - self.tolerance, fair + self.tolerance)
        return self._assess(name, figure, band, (band[0] if upward_only else fair, fair), detail)

    def at_most(self, name: str, figure: Figure, most: float, detail: str = "") -> Bias:
        """For a rate that noise alone makes positive, so it must surely exceed the band."""
        return self._assess(name, figure, (0.0, most), (0.0, most), detail)

    def _assess(
        self, name: str, figure: Figure, band: tuple[float, float], fair: tuple[float, float], detail: str
    ) -> Bias:
        usual, strict = figure(ALPHA), figure(self.alpha)
        status: Status = "not enough data"
        more = None
        if usual and strict:
            if (strict.low > fair[1] and usual.value > band[1]) or (strict.high < fair[0] and usual.value < band[0]):
                status = "biased"
            elif band[0] <= usual.low and usual.high <= band[1]:
                status = "within tolerance"
            elif band[0] <= usual.value <= band[1]:
                more = more_to_clear(usual, band[1] if usual.high > band[1] else band[0])
            else:
                more = more_to_clear(strict, fair[usual.value > band[1]])
        return Bias(name=name, status=status, estimate=usual, band=band, detail=detail, more_prompts_needed=more)


def more_to_clear(estimate: Estimate, line: float) -> int | None:
    """The prompts to add for the interval to leave out the line. None if the estimate sits on it."""
    distance = abs(estimate.value - line)
    if distance < (estimate.high - estimate.low) / 100:
        return None
    if estimate.se > 1e-12:
        return more_prompts(estimate, distance)
    reach = estimate.high - estimate.value if line > estimate.value else estimate.value - estimate.low
    return 10 * max(math.ceil(estimate.n * (1.1 * reach / distance - 1) / 10), 1)  # unanimous, so it shrinks as 1 / n


def no_figure(_: float) -> None:
    return None
