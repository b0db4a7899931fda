"""Scores that other benchmarks publish, computed from one candidate's comparisons with its baselines."""

import numpy as np
import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.stats.comparisons import direction, each_order, games
from judgekit.stats.intervals import DIFFERENCE, influence, interval, pooled_mean, standard_error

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
    prompts = games(rows).group_by("model_b", "prompt_id", maintain_order=True).agg(reward=reward.mean())
    if set(prompts["model_b"]) != set(baselines) or prompts["prompt_id"].n_unique() < 2:
        return None
    parts = prompts.partition_by("model_b")
    shares = pl.concat(
        part.select("prompt_id", share=influence(part["reward"].to_numpy(), np.ones(part.height)) / len(parts))
        for part in parts
    )
    by_prompt = shares.group_by("prompt_id", maintain_order=True).sum()["share"].to_numpy()
    value = float(np.mean([part["reward"].to_numpy().mean() for part in parts]))
    return interval(value, standard_error(by_prompt), len(by_prompt), DIFFERENCE)
