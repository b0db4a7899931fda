"""Scores that other benchmarks publish, computed from one candidate's comparisons with its baselines."""

import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.stats.comparisons import direction, each_order, games
from judgekit.stats.intervals import DIFFERENCE, mean_of_means, pooled_mean

STRONG_WEIGHT = 3.0


def arena_hard_score(rows: pl.DataFrame) -> Estimate | None:
    """Arena-Hard's score: the orders are pooled, and a strong verdict weighs three. Weights, not copies."""
    weight = pl.when("strong").then(STRONG_WEIGHT).otherwise(1.0)
    return pooled_mean(each_order(rows), pl.col("score"), weight=weight)


def wb_reward(rows: pl.DataFrame, baselines: list[str], margin: float | None = None) -> Estimate | None:
    """WildBench's reward, from -1 to 1: the plain mean of the rewards against each baseline.

    A slight win is a tie when the winner is more than `margin` longer. None if a baseline was never met.
    """
    sign = 2 * direction(pl.col("score")) - 1
    padded = pl.lit(False) if margin is None else sign * (pl.col("length_a") - pl.col("length_b")) > margin
    reward = pl.when("strong").then(sign).when(padded).then(0.0).otherwise(sign / 2)
    scored = games(rows)
    return mean_of_means([scored.filter(model_b=baseline) for baseline in baselines], reward, DIFFERENCE)
