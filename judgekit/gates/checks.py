"""Whether a result may ship: passed, regressed or inconclusive. Only the first passes."""

import math
from collections.abc import Iterable

from judgekit.records.estimate import Estimate
from judgekit.records.votes import Counts
from judgekit.results.gate import Check, Gate, Outcome
from judgekit.stats.forecast import Z_OF_POWER, prompts_to_add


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
    reach = noise * Z_OF_POWER
    growth = ((reach + math.sqrt(reach**2 + 4 * (width - noise) * distance)) / (2 * distance)) ** 2
    return known.model_copy(update={"more_prompts_needed": prompts_to_add(estimate.n, growth)})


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
