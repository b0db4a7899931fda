"""The one clustered interval that every mean, rate and paired difference uses."""

import math
from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtrit

from judgekit.records.estimate import Estimate
from judgekit.stats.clusters import CLUSTER, Ints, cluster_key, cluster_numbers, has_clusters

Floats = NDArray[np.float64]
Bounds = tuple[float, float]

ALPHA = 0.05
RATE: Bounds = (0.0, 1.0)
DIFFERENCE: Bounds = (-1.0, 1.0)


def critical_value(prompts: float, alpha: float = ALPHA) -> float:
    return float(stdtrit(prompts - 1, 1 - alpha / 2))


def unseen_share(prompts: int, alpha: float = ALPHA) -> float:
    """The largest share of all prompts that a sample of this size could plausibly miss: about 3.7 / prompts."""
    return 1 - math.pow(alpha / 2, 1 / prompts)


def interval(
    value: float,
    se: float,
    prompts: int,
    bounds: Bounds | None,
    alpha: float = ALPHA,
    *,
    effective_n: float | None = None,
) -> Estimate:
    """An interval around a mean over prompts, given its standard error.

    With bounds it is Wilson's at the effective sample size (as in Korn and Graubard, 1998), which follows
    the skew near a bound. Without them it is Student's. Where the prompts' weights differ, `effective_n` sets
    the degrees of freedom.
    """
    t = critical_value(max(effective_n or prompts, 2), alpha)
    if bounds is None:
        return Estimate(value=value, low=value - t * se, high=value + t * se, se=se, n=prompts)
    floor, span = bounds[0], bounds[1] - bounds[0]
    share = min(max((value - floor) / span, 0.0), 1.0)
    low = high = share
    if se > 1e-12 and 0 < share < 1:
        # statsmodels has this too, but importing it would cost every run as much as a thousand calls.
        pull = (se / span * t) ** 2 / (share * (1 - share))
        centre = share + pull / 2
        half_width = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = (centre - half_width) / (1 + pull), (centre + half_width) / (1 + pull)
    # Prompts this rare can be absent from a sample, and could score anything. So unanimous data keep a width.
    unseen = unseen_share(prompts, alpha)
    low = min(low, share * (1 - unseen))
    high = max(high, share + (1 - share) * unseen)
    return Estimate(
        value=value, low=min(floor + span * low, value), high=max(floor + span * high, value), se=se, n=prompts
    )


def ratio(
    totals: Floats,
    weights: Floats,
    bounds: Bounds | None = RATE,
    alpha: float = ALPHA,
    *,
    clusters: Ints | None = None,
) -> Estimate | None:
    """sum(totals) / sum(weights), from one entry for each prompt. None with fewer than two clusters.

    `clusters` numbers each entry's cluster. Without it, each entry is one.
    """
    counted = weights > 0
    totals, weights = totals[counted], weights[counted]
    if len(weights) < 2:
        return None
    value = float(totals.sum() / weights.sum())
    if clusters is not None:
        _, numbers = np.unique(clusters[counted], return_inverse=True)
        totals, weights = sum_by(numbers, totals), sum_by(numbers, weights)
        if len(weights) < 2:
            return None
    se = standard_error(corrected_for_leverage(influence(totals, weights), weights))
    return interval(value, se, len(weights), bounds, alpha, effective_n=effective_size(weights))


def sum_by(groups: Ints, values: Floats) -> Floats:
    return np.bincount(groups, values).astype(np.float64)


def effective_size(weights: Floats) -> float:
    """Kish's effective sample size: how many equal weights would give a mean as precise."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def corrected_for_leverage(shares: Floats, weights: Floats) -> Floats:
    """A heavy cluster pulls the mean towards itself and so hides its own error. This is the jackknife's correction."""
    corrected: Floats = shares * (1 - 1 / len(weights)) / (1 - weights / weights.sum())
    return corrected


def influence(totals: Floats, weights: Floats) -> Floats:
    """Each prompt's share of the error of sum(totals) / sum(weights)."""
    shares: Floats = (totals - totals.sum() / weights.sum() * weights) / weights.sum()
    return shares


def standard_error(shares: Floats) -> float:
    """The standard error from each prompt's share of the error. Shares of several figures can be added first."""
    return float(np.sqrt(len(shares) / (len(shares) - 1) * (shares**2).sum()))


def pooled_mean(
    table: pl.DataFrame,
    value: pl.Expr,
    *,
    weight: pl.Expr | None = None,
    bounds: Bounds | None = RATE,
    alpha: float = ALPHA,
) -> Estimate | None:
    """The mean over rows, with a clustered interval. Rows whose value is null are left out."""
    if weight is None:
        weight = pl.lit(1.0)
    rows = table.select("prompt_id", CLUSTER, value=value.cast(pl.Float64), weight=weight).drop_nulls("value")
    prompts = rows.group_by("prompt_id", maintain_order=True).agg(
        CLUSTER.first(),
        total=(pl.col("value") * pl.col("weight")).sum(),
        weight=pl.col("weight").sum().cast(pl.Float64),
    )
    totals, weights = prompts["total"].to_numpy(), prompts["weight"].to_numpy()
    return ratio(totals, weights, bounds, alpha, clusters=cluster_numbers(prompts))


def prompt_mean(
    table: pl.DataFrame, value: pl.Expr, *, bounds: Bounds | None = RATE, alpha: float = ALPHA
) -> Estimate | None:
    """The mean over prompt ids, each weighing one however many turns, samples or raters it has."""
    means, clusters = prompt_means_and_clusters(table, value)
    mean = ratio(means, np.ones(len(means)), bounds, alpha, clusters=clusters)
    is_a_difference = bounds is not None and bounds[0] == -bounds[1]
    if mean and bounds and is_a_difference and (means.min() >= 0 or means.max() <= 0):
        # Changes that all go one way are skewed as a rare event's count is, which the range's middle doesn't show.
        end = min(max(mean.value + skewed_reach(cluster_outcomes(means, clusters), mean.se), bounds[0]), bounds[1])
        return mean.model_copy(update={"low": min(mean.low, end), "high": max(mean.high, end)})
    return mean


def prompt_means(table: pl.DataFrame, value: pl.Expr) -> Floats:
    """A mean for each prompt id. They are not independent where ids share a cluster; see `cluster_outcomes`."""
    return _by_prompt(table, value)["value"].to_numpy()


def prompt_means_and_clusters(table: pl.DataFrame, value: pl.Expr) -> tuple[Floats, Ints | None]:
    prompts = _by_prompt(table, value)
    return prompts["value"].to_numpy(), cluster_numbers(prompts)


def _by_prompt(table: pl.DataFrame, value: pl.Expr) -> pl.DataFrame:
    prompts = table.group_by("prompt_id", maintain_order=True).agg(CLUSTER.first(), value=value.cast(pl.Float64).mean())
    return prompts.drop_nulls("value")


def cluster_outcomes(means: Floats, clusters: Ints | None) -> Floats:
    """One independent outcome for each cluster, with the same mean as the prompts' `means`.

    A large cluster moves the mean more, so its distance from the mean is scaled by its size.
    """
    if clusters is None:
        return means
    deviations = sum_by(clusters, means - means.mean())
    outcomes: Floats = means.mean() + deviations * len(deviations) / len(means)
    return outcomes


def variance_slope(outcomes: Floats) -> float:
    """How fast the variance grows as the mean is moved up by reweighting: the third moment over the second."""
    deviations = outcomes - outcomes.mean()
    squares = float((deviations**2).sum())
    return float((deviations**3).sum()) / squares if squares else 0.0


def skewed_reach(outcomes: Floats, se: float) -> float:
    """How far the interval of a mean must reach along the outcomes' long tail. Negative if that is the low one.

    A sample with too few of the rare outcomes understates the variance too. So, as in Wilson's interval, the variance
    is taken at the interval's end.
    """
    t = critical_value(len(outcomes))
    shift = t**2 / (2 * len(outcomes)) * variance_slope(outcomes)
    if abs(shift) < 1e-12:
        return 0.0
    return shift + math.copysign(math.hypot(shift, t * se), shift)


def mean_of_means(parts: list[pl.DataFrame], value: pl.Expr, bounds: Bounds | None = RATE) -> Estimate | None:
    """The plain mean of several tables' prompt means. The tables may share prompts and clusters."""
    if not parts:
        return None
    means, errors, effective_sizes = [], [], []
    for part in parts:
        prompts = _by_prompt(part, value)
        clusters = prompts.group_by(cluster_key(prompts), maintain_order=True).agg(
            total=pl.col("value").sum(), size=pl.len().cast(pl.Float64)
        )
        if clusters.height < 2:
            return None
        sizes = clusters["size"].to_numpy()
        shares = influence(clusters["total"].to_numpy(), sizes)
        if has_clusters(prompts):
            shares = corrected_for_leverage(shares, sizes)
        means.append(prompts["value"].to_numpy().mean())
        errors.append(clusters.select("cluster_key", share=shares / len(parts)))
        effective_sizes.append(effective_size(sizes))
    by_cluster = pl.concat(errors).group_by("cluster_key", maintain_order=True).sum()["share"].to_numpy()
    effective_n = min(len(parts) * min(effective_sizes), len(by_cluster))  # the smallest table limits what is known
    return interval(float(np.mean(means)), standard_error(by_cluster), len(by_cluster), bounds, effective_n=effective_n)


def jackknife(
    totals: Floats, statistic: Callable[[Floats], Floats], bounds: Bounds | None, alpha: float = ALPHA
) -> Estimate | None:
    """An interval for a statistic of column sums, by leaving out one cluster (row) at a time.

    `statistic` maps rows of sums to values. None where it is undefined, as kappa is when everyone always agrees.
    """
    whole = totals.sum(axis=0, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        value, without = float(statistic(whole)[0]), statistic(whole - totals)
    if len(totals) < 2 or not np.isfinite(value) or not np.isfinite(without).all():
        return None
    shares = (without.mean() - without) * (len(totals) - 1) / len(totals)
    return interval(value, standard_error(shares), len(totals), bounds, alpha)


def difference_of_ratios(sums: Floats) -> Floats:
    """A statistic for `jackknife`: the first column over the second, minus the third over the fourth."""
    return sums[:, 0] / sums[:, 1] - sums[:, 2] / sums[:, 3]


def sums_by_cluster(table: pl.DataFrame, *columns: pl.Expr) -> Floats:
    """A row for each cluster, and a column for each expression's sum."""
    named = [column.cast(pl.Float64).alias(str(place)) for place, column in enumerate(columns)]
    sums = table.select(cluster_key(table), *named).group_by("cluster_key", maintain_order=True).sum()
    return sums.drop("cluster_key").to_numpy()
