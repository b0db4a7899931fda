"""Whether a result may ship: passed, regressed or inconclusive. Only the first passes."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import Literal

import numpy as np
from scipy.optimize import brentq

from judgekit.records.base import Record
from judgekit.records.estimate import Estimate
from judgekit.records.votes import Counts
from judgekit.stats.intervals import ALPHA
from judgekit.stats.sequential import anytime_interval

Outcome = Literal["passed", "regressed", "inconclusive"]
MUST_PASS = "must-pass items"
_Z_OF_POWER = (1.96 + 0.84) / 1.96
"""Stretches a 95% half-width to the distance that is detected 80% of the time."""
USUAL_SPREAD = math.sqrt(0.2)
"""Of a win rate with a fifth of ties, and of a pass rate's change when a fifth of the prompts change outcome."""


class Check(Record):
    """One figure of one model against its threshold."""

    model: str
    figure: str
    threshold: float | None
    estimate: Estimate | None
    outcome: Outcome
    more_prompts_needed: int | None = None
    """About how many more would settle an inconclusive check, four times in five, if the estimate is right."""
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


def check(model: str, figure: str, estimate: Estimate | None, threshold: float, null_reason: str = "") -> Check:
    """Passes when the whole interval is at the threshold or above. A null figure never does."""
    known = Check(model=model, figure=figure, threshold=threshold, estimate=estimate, outcome="inconclusive")
    if estimate is None:
        return known.model_copy(update={"reason": null_reason or "the figure is null"})
    if estimate.low >= threshold or estimate.high < threshold:
        return known.model_copy(update={"outcome": "passed" if estimate.low >= threshold else "regressed"})
    distance = abs(estimate.value - threshold)
    if distance < (estimate.high - estimate.low) / 100:
        return known.model_copy(
            update={"reason": "the estimate sits on the threshold, so more prompts won't settle it"}
        )
    # Width beyond the standard error's is room for prompts not yet seen, and shrinks as 1/n rather than its root.
    width = estimate.value - estimate.low if estimate.value > threshold else estimate.high - estimate.value
    noise = min(width, 1.96 * estimate.se)
    reach = noise * _Z_OF_POWER
    growth = ((reach + math.sqrt(reach**2 + 4 * (width - noise) * distance)) / (2 * distance)) ** 2
    return known.model_copy(update={"more_prompts_needed": _to_add(estimate.n, growth)})


def unsettled(model: str, figure: str, reason: str) -> Check:
    """For something other than a figure that keeps a gate from passing."""
    return Check(model=model, figure=figure, threshold=None, estimate=None, outcome="inconclusive", reason=reason)


def check_judged(model: str, counts: Counts, most_lost: float) -> list[Check]:
    """What was never judged may be what would have gone badly, so it shares the allowance for failures."""
    lost = counts.skipped + counts.failed
    if not counts.skipped or lost <= most_lost * counts.requested:
        return []
    reason = f"{lost:,} of {counts.requested:,} have no verdict; finish the run, or add the missing answers"
    return [unsettled(model, "comparisons", reason)]


def decide(checks: Iterable[Check]) -> Gate:
    checks = list(checks)
    outcomes = {check.outcome for check in checks}
    outcome: Outcome = (
        "regressed" if "regressed" in outcomes else "passed" if outcomes == {"passed"} else "inconclusive"
    )
    return Gate(outcome=outcome, passed=outcome == "passed", checks=checks)


def outlook(
    prompts: int, margin: float, spread: float, *, span: float = 0.5, anytime: bool = False, parts: Sequence[int] = ()
) -> Outlook:
    """For a candidate exactly as good as the baseline, whose outcomes have this standard deviation.

    `span` is how far below a draw one prompt can fall. `parts` are the sizes of categories that must each pass.
    """

    def width(n: int) -> float:
        # The anytime interval is widened by rare falls all the way, so the outcomes are taken to be such.
        moved = min(max(round(n * (spread / span) ** 2 / 2), 1), n // 2)
        if anytime and (
            found := anytime_interval(np.repeat([span, -span, 0], [moved, moved, n - 2 * moved]), (-span, span))
        ):
            return found.value - found.low
        return max(1.96 * spread / math.sqrt(n), span * (1 - math.pow(ALPHA / 2, 1 / n)))

    widths = [(width(n), spread / math.sqrt(n)) for n in parts or [prompts]]

    def chance(margin: float) -> float:
        return math.prod(NormalDist(*each).cdf(margin) for each in widths)

    return Outlook(
        prompts=prompts,
        margin=margin,
        chance_if_equal=chance(margin),
        margin_supported=brentq(lambda margin: chance(margin) - 0.8, 0, 10 * (span + spread)),
    )


def more_prompts(estimate: Estimate, distance: float) -> int:
    """Prompts to add for the interval to clear a line this far from the estimate, four times in five."""
    reach = (estimate.high - estimate.low) / 2 * _Z_OF_POWER
    return _to_add(estimate.n, (reach / distance) ** 2)


def _to_add(prompts: int, growth: float) -> int:
    return max(10, int(float(f"{math.ceil(prompts * (growth - 1) / 10) * 10:.2g}")))
