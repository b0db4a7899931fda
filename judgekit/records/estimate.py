"""A figure with its uncertainty."""

from judgekit.records.base import Record


class Estimate(Record):
    """A figure and its 95% interval. What the data can't support is None in place of an Estimate."""

    value: float
    low: float
    high: float
    se: float
    n: int
    """Prompts behind the figure. Orders, turns, samples and raters of one prompt count once."""

    def __str__(self) -> str:
        return f"{self.value:.4g} ({self.low:.4g} to {self.high:.4g})"


def negated(estimate: Estimate | None, around: float = 0) -> Estimate | None:
    """`around` minus the figure."""
    if estimate is None:
        return None
    ends = {"value": around - estimate.value, "low": around - estimate.high, "high": around - estimate.low}
    return estimate.model_copy(update=ends)
