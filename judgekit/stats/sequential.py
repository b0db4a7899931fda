"""An interval that stays valid however the data decide when to stop (Waudby-Smith and Ramdas, 2024).

A gambler bets that the mean is above m. If it isn't, the chance of ever multiplying the stake by 1/a is at most a.
Every m against which the gambler has got that rich is ruled out, and likewise from above.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import logsumexp

from judgekit.records.estimate import Estimate
from judgekit.stats.intervals import ALPHA, RATE, Bounds, Floats, prompt_means

STAKES = np.array([0.03, 0.06, 0.12, 0.2, 0.3, 0.42, 0.55, 0.7, 0.85, 0.97])
"""The money is split among these fixed shares to stake each round, so the order of the prompts doesn't matter."""


def looks(prompts: int) -> Iterator[int]:
    """How many prompts have been judged at each look: eight more each time, until a tenth is more."""
    done = 0
    while done < prompts:
        done = min(done + max(8, done // 10), prompts)
        yield done


def anytime_mean(table: pl.DataFrame, value: pl.Expr, *, bounds: Bounds | None = RATE) -> Estimate | None:
    """Like `prompt_mean`, for prompts judged in random order. The mean itself leans towards what stopped the run."""
    return anytime_interval(prompt_means(table, value), bounds) if bounds else None


def anytime_interval(values: Floats, bounds: Bounds = RATE) -> Estimate | None:
    if len(values) < 2:
        return None
    floor, span = bounds[0], bounds[1] - bounds[0]
    shares, mean = np.clip((values - floor) / span, 0, 1), float(values.mean())
    return Estimate(
        value=mean,
        low=min(floor + span * _lowest(shares), mean),
        high=max(floor + span * (1 - _lowest(1 - shares)), mean),
        se=float(values.std(ddof=1) / np.sqrt(len(values))),
        n=len(values),
    )


def _lowest(shares: Floats) -> float:
    def evidence(m: float) -> float:
        wealth = np.log1p(STAKES[:, None] * (shares / m - 1)).sum(axis=1)
        return float(logsumexp(wealth) - np.log(len(STAKES)) - np.log(2 / ALPHA))

    return float(brentq(evidence, 1e-9, shares.mean())) if evidence(1e-9) > 0 else 0.0
