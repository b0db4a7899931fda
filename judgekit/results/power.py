"""The result of `power`."""

from judgekit.records.base import Record
from judgekit.results.base import Result


class Plan(Record):
    model: str | None = None
    spread: float
    """The standard deviation of one prompt's outcome, and no less than it would be with no difference."""
    difference: float
    prompts_needed: int
    prompts_needed_range: tuple[int, int] | None = None
    """From the 95% interval of a pilot's spread."""
    size: int | None
    smallest_detectable: float | None
    """With `size` prompts. None if they are too few to detect any difference that can occur."""
    power_at_size: float | None
    """The chance of detecting `difference` with `size` prompts."""


class PowerResult(Result):
    """One plan from stated rates, or one for each candidate of a pilot."""

    power: float
    plans: list[Plan]
