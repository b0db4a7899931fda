"""Options of the gate."""

from pydantic import Field

from judgekit.records.base import Record
from judgekit.records.paths import Location


class Checking(Record):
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
