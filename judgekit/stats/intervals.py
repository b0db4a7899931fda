"""The one clustered interval that every mean, rate and paired difference uses."""

import math
from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import stdtrit

from judgekit.records.estimate import Estimate

Floats = NDArray[np.float64]
Bounds = tuple[float, float]

ALPHA = 0.05
RATE: Bounds = (0.0, 1.0)
DIFFERENCE: Bounds = (-1.0, 1.0)


def critical_value(prompts: float, alpha: float = ALPHA) -> float:
    return float(stdtrit(prompts - 1, 1 - alpha / 2))


def interval(
    value: float, se: float, prompts: int, bounds: Bounds | None, alpha: float = ALPHA, *, worth: float | None = None
) -> Estimate:
    """An interval around a mean over prompts, given its standard error.

    With bounds it is Wilson's at the effective sample size (as in Korn and Graubard, 1998), which follows
    the skew near a bound. Without them it is Student's. `worth` is how many equally weighted prompts
    these are worth, where their weights differ.
    """
    t = critical_value(max(worth or prompts, 2), alpha)
    if bounds is None:
        return Estimate(value=value, low=value - t * se, high=value + t * se, se=se, n=prompts)
    floor, span = bounds[0], bounds[1] - bounds[0]
    share = min(max((value - floor) / span, 0.0), 1.0)
    low = high = share
    if se > 1e-12 and 0 < share < 1:
        # statsmodels has this too, but importing it would cost every run as much as a thousand calls.
        pull = (se / span * t) ** 2 / (share * (1 - share))
        centre, reach = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
    # Prompts this rare can be absent from a sample, and could score anything. So unanimous data keep a width.
    unseen = 1 - (alpha / 2) ** (1 / prompts)
    low, high = min(low, share * (1 - unseen)), max(high, share + (1 - share) * unseen)
    return Estimate(
        value=value, low=min(floor + span * low, value), high=max(floor + span * high, value), se=se, n=prompts
    )


def ratio(totals: Floats, weights: Floats, bounds: Bounds | None = RATE, alpha: float = ALPHA) -> Estimate | None:
    """sum(totals) / sum(weights), from one entry for each prompt. None with fewer than two prompts."""
    totals, weights = totals[weights > 0], weights[weights > 0]
    if len(weights) < 2:
        return None
    value = float(totals.sum() / weights.sum())
    # A heavy prompt pulls the mean towards itself and so hides its own error. This is the jackknife's correction.
    shares = influence(totals, weights) * (1 - 1 / len(weights)) / (1 - weights / weights.sum())
    worth = float(weights.sum() ** 2 / (weights**2).sum())
    return interval(value, standard_error(shares), len(weights), bounds, alpha, worth=worth)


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
    """The mean over rows, clustered by `prompt_id`. Rows whose value is null are left out."""
    rows = table.select("prompt_id", value=value.cast(pl.Float64), weight=pl.lit(1.0) if weight is None else weight)
    prompts = (
        rows.drop_nulls("value")
        .group_by("prompt_id", maintain_order=True)
        .agg(total=(pl.col("value") * pl.col("weight")).sum(), weight=pl.col("weight").sum().cast(pl.Float64))
    )
    return ratio(prompts["total"].to_numpy(), prompts["weight"].to_numpy(), bounds, alpha)


def prompt_mean(
    table: pl.DataFrame, value: pl.Expr, *, bounds: Bounds | None = RATE, alpha: float = ALPHA
) -> Estimate | None:
    """The mean over prompts, each weighing one however many turns, samples or raters it has."""
    means = prompt_means(table, value)
    return ratio(means, np.ones(len(means)), bounds, alpha)


def prompt_means(table: pl.DataFrame, value: pl.Expr) -> Floats:
    prompts = table.group_by("prompt_id", maintain_order=True).agg(value=value.cast(pl.Float64).mean())
    return prompts["value"].drop_nulls().to_numpy()


def mean_of_means(parts: list[pl.DataFrame], value: pl.Expr, bounds: Bounds | None = RATE) -> Estimate | None:
    """The plain mean of several tables' prompt means. The tables may share prompts."""
    means = [part.group_by("prompt_id", maintain_order=True).agg(value=value.mean()).drop_nulls() for part in parts]
    if not means or min(part.height for part in means) < 2:
        return None
    shares = pl.concat(
        part.select("prompt_id", share=influence(part["value"].to_numpy(), np.ones(part.height)) / len(means))
        for part in means
    )
    by_prompt = shares.group_by("prompt_id", maintain_order=True).sum()["share"].to_numpy()
    mean = float(np.mean([part["value"].to_numpy().mean() for part in means]))
    worth = len(means) * min(part.height for part in means)  # the smallest table limits what is known
    return interval(mean, standard_error(by_prompt), len(by_prompt), bounds, worth=min(worth, len(by_prompt)))


def jackknife(
    totals: Floats, statistic: Callable[[Floats], Floats], bounds: Bounds | None, alpha: float = ALPHA
) -> Estimate | None:
    """An interval for a statistic of column sums, by leaving out one prompt (row) at a time.

    `statistic` maps rows of sums to values. None where it is undefined, as kappa is when everyone always agrees.
    """
    whole = totals.sum(axis=0, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        value, without = float(statistic(whole)[0]), statistic(whole - totals)
    if len(totals) < 2 or not np.isfinite(value) or not np.isfinite(without).all():
        return None
    shares = (without.mean() - without) * (len(totals) - 1) / len(totals)
    return interval(value, standard_error(shares), len(totals), bounds, alpha)


def sums_by_prompt(table: pl.DataFrame, *columns: pl.Expr) -> Floats:
    """A row for each prompt, and a column for each expression's sum."""
    named = [column.cast(pl.Float64).alias(str(place)) for place, column in enumerate(columns)]
    sums = table.select("prompt_id", *named).group_by("prompt_id", maintain_order=True).sum()
    return sums.drop("prompt_id").to_numpy()
