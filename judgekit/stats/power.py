"""How many prompts a two-sided test at 5% needs, given the spread of one prompt's outcome."""

import math

import numpy as np

from judgekit.records.base import Record
from judgekit.stats.intervals import ALPHA, Floats, jackknife

_LOST_TO_T = 2
"""Student's test needs about two more observations than the normal one for the same power."""


class Plan(Record):
    model: str | None = None
    spread: float
    """The standard deviation of one prompt's outcome."""
    difference: float
    prompts_needed: int
    prompts_needed_range: tuple[int, int] | None = None
    """From the 95% interval of a pilot's spread."""
    size: int | None
    smallest_detectable: float | None
    """With `size` prompts."""
    power_at_size: float | None
    """The chance of detecting `difference` with `size` prompts."""


def outcome_variance(win_rate: float, tie_rate: float) -> float:
    return win_rate * (1 - win_rate) - tie_rate / 4


def paired_variance(first: float, second: float, correlation: float) -> float:
    return first + second - 2 * correlation * math.sqrt(first * second)


def plan(variance: float, difference: float, size: int | None, power: float) -> Plan:
    from statsmodels.stats.power import NormalIndPower

    test, spread = NormalIndPower(), math.sqrt(variance)
    # The effect that 100 observations detect. It scales with the root of their number.
    detectable = 10 * float(test.solve_power(nobs1=100, alpha=ALPHA, power=power, ratio=0)) * spread
    usable = max(size - _LOST_TO_T, 1) if size else None
    return Plan(
        spread=spread,
        difference=difference,
        prompts_needed=math.ceil((detectable / difference) ** 2) + _LOST_TO_T,
        size=size,
        smallest_detectable=detectable / math.sqrt(usable) if usable else None,
        power_at_size=float(test.power(difference / spread, usable, ALPHA, ratio=0)) if usable else None,
    )


def plan_from_pilot(outcomes: Floats, difference: float, size: int | None, power: float) -> Plan | None:
    """`outcomes` has one entry for each prompt. None if they are too few or all alike to show a spread."""

    def variance(sums: Floats) -> Floats:
        n, total, squares = sums.T
        spread: Floats = (squares - total**2 / n) / (n - 1)
        return spread

    found = jackknife(np.column_stack([np.ones_like(outcomes), outcomes, outcomes**2]), variance, None)
    if found is None or found.value < 1e-12:
        return None
    low, high = (plan(max(end, 1e-12), difference, None, power).prompts_needed for end in (found.low, found.high))
    return plan(found.value, difference, size or len(outcomes), power).model_copy(
        update={"prompts_needed_range": (low, high)}
    )
