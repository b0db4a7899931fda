"""How many prompts a two-sided test at 5% needs, given the spread of one prompt's outcome."""

import math
from bisect import bisect_left

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from judgekit.results.power import Plan
from judgekit.stats.intervals import ALPHA, Floats, jackknife

_LOST_TO_T = 2
"""Student's test needs about two more observations than the normal one for the same power."""


def outcome_variance(win_rate: float, tie_rate: float) -> float:
    return win_rate * (1 - win_rate) - tie_rate / 4


def paired_variance(first: float, second: float, correlation: float) -> float:
    return first + second - 2 * correlation * math.sqrt(first * second)


def plan(variance: float, difference: float, size: int | None, power: float, *, paired: bool = False) -> Plan:
    """The difference is from a win rate of a half, or if `paired` between two win rates."""
    from statsmodels.stats.power import NormalIndPower

    test, spread, largest = NormalIndPower(), math.sqrt(variance), 1.0 if paired else 0.5

    def chance(difference: float, prompts: int) -> float:
        usable = max(prompts - _LOST_TO_T, 1)
        # However small the spread, an interval reaches as far as an outcome too rare to have been seen.
        unseen = largest * ((ALPHA / 2) ** (-1 / prompts) - 1)
        clears_unseen = ndtr((difference - unseen) * math.sqrt(usable) / spread)
        return float(min(test.power(difference / spread, usable, ALPHA, ratio=0), clears_unseen))

    smallest = None
    if size and chance(largest, size) >= power:
        smallest = float(brentq(lambda each: chance(each, size) - power, 0, largest))
    return Plan(
        spread=spread,
        difference=difference,
        prompts_needed=bisect_left(range(2**62), power, lo=2, key=lambda prompts: chance(difference, prompts)),
        size=size,
        smallest_detectable=smallest,
        power_at_size=chance(difference, size) if size else None,
    )


def plan_from_pilot(
    outcomes: Floats, difference: float, size: int | None, power: float, *, paired: bool = False
) -> Plan | None:
    """`outcomes` has one entry for each prompt. None if they are too few or all alike to show a spread."""
    leads = outcomes - (0 if paired else 0.5)

    def variance(sums: Floats) -> Floats:
        n, total, squares = sums.T
        # A lopsided pilot varies less than the same leads would with no favourite.
        spread: Floats = np.maximum((squares - total**2 / n) / (n - 1), squares / n)
        return spread

    found = jackknife(np.column_stack([np.ones_like(leads), leads, leads**2]), variance, None)
    if found is None or leads.var() < 1e-12:
        return None
    low, high = (
        plan(max(end, 1e-12), difference, None, power, paired=paired).prompts_needed for end in (found.low, found.high)
    )
    return plan(found.value, difference, size or len(outcomes), power, paired=paired).model_copy(
        update={"prompts_needed_range": (low, high)}
    )
