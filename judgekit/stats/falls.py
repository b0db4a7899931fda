"""Which items and slices clearly fell, allowing for how many were looked at."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import log_ndtr, stdtr

from judgekit.stats.intervals import ALPHA, Floats, prompt_means_and_clusters, sum_by, variance_slope


def clear_falls(changes: Sequence[pl.DataFrame]) -> list[int]:
    """The positions of the tables whose mean `score`, a candidate's minus the baseline's, is clearly below zero.

    The strongest evidence comes first. By Holm's method, the chance of naming any table that didn't fall is kept
    to 5%, however the tables overlap. A table with fewer than two prompts is not looked at.
    """
    outcomes = [_outcomes(table) for table in changes]
    tests = sorted((_log_p_value(values), position) for position, values in enumerate(outcomes) if len(values) > 1)
    falls: list[int] = []
    for log_p, position in tests:
        # Half of ALPHA is the most that one end of a 95% interval allows.
        if log_p > math.log(min(ALPHA / (len(tests) - len(falls)), ALPHA / 2)):
            break
        falls.append(position)
    return falls


def _outcomes(table: pl.DataFrame) -> Floats:
    """One independent change for each cluster, scaled by its size."""
    means, clusters = prompt_means_and_clusters(table, pl.col("score"))
    if clusters is None:
        return means
    totals = sum_by(clusters, means)
    return totals * len(totals) / len(means)


def _log_p_value(changes: Floats) -> float:
    """The largest of three one-sided p-values, as a logarithm so that strong evidence can still be ranked.

    A t-test alone would take many small falls for a regression when the rare large rises that balance them are
    missing from the sample, or too few.
    """
    prompts, fall = len(changes), -float(changes.mean())
    if fall <= 0:
        return 0.0
    # Could it be chance which prompts went down and which went up? On passes and fails this is McNemar's test.
    by_sign = float(log_ndtr(changes.sum() / math.sqrt((changes**2).sum())))
    # Could the sample have missed enough prompts that rise as far as any can?
    by_unseen = -prompts * math.log1p(fall / max(1.0, float(np.abs(changes).max())))
    # A t-test with the variance that the changes would have if their tail of rises were heavy enough to undo the fall.
    variance = float(changes.var(ddof=1)) + max(variance_slope(changes), 0.0) * fall
    by_t = float(stdtr(prompts - 1, -fall / math.sqrt(variance / prompts))) if variance else 0.0
    return max(by_sign, by_unseen, math.log(by_t) if by_t else -math.inf)
