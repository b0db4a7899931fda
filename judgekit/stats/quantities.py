"""Intervals for what has no upper bound, such as latency and cost: a quantile, and a ratio to a baseline."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import betaincinv

from judgekit.records.estimate import Estimate
from judgekit.stats.clusters import cluster_key
from judgekit.stats.intervals import ALPHA, Floats, critical_value, effective_size, jackknife, skewed_reach


@dataclass(frozen=True)
class Quantile:
    """Either end of its interval may be infinite, which an Estimate can't hold."""

    value: float
    low: float
    high: float
    prompts: int

    @property
    def estimate(self) -> Estimate | None:
        if math.isinf(self.high):
            return None
        se = (self.high - self.low) / (2 * critical_value(max(self.prompts, 2)))
        return Estimate(value=self.value, low=self.low, high=self.high, se=se, n=self.prompts)


def prompts_for_quantile(quantile: float) -> int:
    """With fewer, even the largest value seen is too often below the quantile to bound it."""
    return math.ceil(math.log(ALPHA / 2) / math.log(quantile))


def _sorted_with_weights(table: pl.DataFrame) -> tuple[Floats, Floats, pl.Series]:
    """Each prompt id weighs one, however many answers it has."""
    rows = table.select("value", cluster_key(table), weight=1 / pl.len().over("prompt_id")).sort("value")
    return rows["value"].to_numpy(), rows["weight"].to_numpy(), rows["cluster_key"]


def _at(values: Floats, weights: Floats, quantile: float) -> float:
    """The least value with at least that share of the weight at or below it."""
    totals = np.cumsum(weights)
    return float(values[np.searchsorted(totals, quantile * totals[-1] - 1e-9)])


def quantile_of(table: pl.DataFrame, quantile: float) -> Quantile:
    """Distribution-free: each end is the value at which a Clopper-Pearson bound on the share below it crosses over.

    With one answer to each prompt this is the exact interval from order statistics. A prompt's several answers are
    taken to move together, which is cautious. `table` has `prompt_id` and `value`, which is at least 0.
    """
    values, weights, clusters = _sorted_with_weights(table)
    sizes = pl.DataFrame([clusters, pl.Series("weight", weights)]).group_by("cluster_key").sum()["weight"].to_numpy()
    n = effective_size(sizes)
    at_or_below = np.minimum(np.cumsum(weights) / weights.sum() * n, n)
    below = np.concatenate([[0], at_or_below[:-1]])
    # The quantile is below a value unless too many others are, and above it unless too few are.
    could_be_above = betaincinv(at_or_below, n - at_or_below + 1, ALPHA / 2) < quantile
    could_be_below = betaincinv(below + 1, np.maximum(n - below, 1e-9), 1 - ALPHA / 2) > quantile
    value = _at(values, weights, quantile)
    high = math.inf if could_be_above.all() else float(values[~could_be_above][0])
    low = 0.0 if could_be_below.all() else float(values[~could_be_below][-1])
    return Quantile(value, min(low, value), max(high, value), len(sizes))


def ratio_of_means(ours: pl.DataFrame, theirs: pl.DataFrame) -> Estimate | None:
    """Our mean `value` over theirs, on the prompts that both have, with a jackknife interval for its logarithm."""
    first, second = (
        side.group_by("prompt_id", maintain_order=True).agg(pl.col("cluster").first(), pl.col("value").mean())
        for side in (ours, theirs)
    )
    both = first.join(second.drop("cluster"), on="prompt_id", maintain_order="left")
    sums = both.group_by(cluster_key(both), maintain_order=True).agg(pl.col("value", "value_right").sum())
    totals = sums.drop("cluster_key").to_numpy()
    if len(totals) > 1 and not totals[:, 0].any() and totals[:, 1].any():
        return Estimate(value=0, low=0, high=0, se=0, n=len(totals))
    found = jackknife(totals, lambda each: np.log(each[:, 0] / each[:, 1]), None)
    if found is None:
        return None
    value, low, high = (math.exp(min(each, 700)) for each in (found.value, found.low, found.high))
    # A sample with too few of our rare, large values understates both the ratio and its spread.
    shares = (totals[:, 0] - value * totals[:, 1]) / totals[:, 1].mean()
    high = max(high, value * math.exp(min(skewed_reach(shares, value * found.se) / value, 700)))
    return Estimate(value=value, low=low, high=high, se=value * found.se, n=found.n)


def mean_of(table: pl.DataFrame) -> Estimate | None:
    """A mean is its own ratio to 1, and needs the same care for a long tail."""
    return ratio_of_means(table, table.with_columns(value=1.0))


def ratio_of_quantiles(ours: pl.DataFrame, theirs: pl.DataFrame, quantile: float) -> Estimate | None:
    """Each quantile's own interval, added in squares on the logarithm. That is cautious where the two go together."""
    first, second = quantile_of(ours, quantile), quantile_of(theirs, quantile)
    if math.isinf(first.high) or not second.low:
        return None
    value = first.value / second.value
    if not first.value:
        return Estimate(value=0, low=0, high=first.high / second.low, se=0, n=first.prompts)
    above = math.hypot(math.log(first.high / first.value), math.log(second.value / second.low))
    below = (
        math.hypot(math.log(first.value / first.low), math.log(second.high / second.value)) if first.low else math.inf
    )
    low, high = value * math.exp(-below), value * math.exp(above)
    return Estimate(value=value, low=low, high=high, se=(high - low) / (2 * 1.96), n=first.prompts)
