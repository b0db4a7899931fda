"""Options of the gate."""

from typing import Literal, Self

from pydantic import Field, model_validator

from judgekit.jobs.base import Options, Unused, because
from judgekit.jobs.reading import Names
from judgekit.records.paths import Location


class Checking(Options):
    """The gate."""

    fail_under: float | None = None
    """Exit with 1 unless the low end of every candidate's interval is at least this."""
    max_failed: float = Field(default=0.05, ge=0, le=1)
    """The largest share of any model's judgments that may fail or, under a gate, be missing."""
    junit: Location | None = None
    """Write the gate's checks here as JUnit XML."""
    markdown: Location | None = None
    """Write a summary here, for a pull request."""


class Gating(Checking):
    """The gate. This adds a margin from the baseline."""

    margin: float | None = Field(default=None, ge=0)
    """Exit with 1 unless every candidate is surely no worse than the baseline by more than this.

    For rates, 0.05 is 5 points. For marks, it is in marks.
    """

    @property
    def has_a_line(self) -> bool:
        return self.fail_under is not None or self.margin is not None


class ScoreGating(Gating):
    """The gate. This is for scores."""

    must_pass: Names = []
    """An item that every answer must pass, besides those that say so themselves."""


class WinRateGating(Gating):
    """The gate. This is for win rates."""

    gate_on: Literal["raw", "lc", "corrected"] | None = None
    """The win rate that the gate looks at. Default: both raw and length-controlled must pass."""

    @model_validator(mode="after")
    def _lines_are_rates(self) -> Self:
        if self.fail_under is not None and not 0 <= self.fail_under <= 1:
            raise ValueError("fail_under is a win rate from 0 to 1, such as 0.45.")
        if self.margin is not None and self.margin > 0.5:
            raise ValueError("margin is a distance below a win rate of 0.5, such as 0.05.")
        return self

    @property
    def threshold(self) -> float | None:
        """The win rate that the gate asks for."""
        lines = [self.fail_under, None if self.margin is None else round(0.5 - self.margin, 12)]
        return max((line for line in lines if line is not None), default=None)

    def unused(self) -> Unused:
        unused = super().unused()
        if not self.has_a_line:
            unused |= because("nothing is gated without --fail-under or --margin", "gate_on")
        return unused
