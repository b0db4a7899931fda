"""A gate's outcome, with the checks that it rests on."""

from typing import Literal

from judgekit.records.base import Record
from judgekit.records.estimate import Estimate

Outcome = Literal["passed", "regressed", "inconclusive"]


MUST_PASS = "must-pass items"


class Check(Record):
    """One figure of one model against its threshold."""

    model: str
    figure: str
    threshold: float | None
    estimate: Estimate | None
    outcome: Outcome
    more_prompts_needed: int | None = None
    """About how many more would settle an inconclusive check, four times in five, if the estimate is right."""
    worst_low: float | None = None
    """Where rows failed, are missing or are empty: the interval's low end with all of those at their worst."""
    reason: str | None = None


class Outlook(Record):
    """What a gate can show with this many prompts, known before any is judged."""

    prompts: int
    margin: float
    chance_if_equal: float
    """The chance that a candidate as good as the baseline passes."""
    margin_supported: float
    """The margin that such a candidate would pass four times in five."""


class Gate(Record):
    outcome: Outcome
    passed: bool
    checks: list[Check]
    outlook: Outlook | None = None
