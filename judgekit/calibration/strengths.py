"""Models' strengths by the judge and by a reference, fitted on the same pairs so that they can be compared."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.records.tables import models_in
from judgekit.results.calibration import RankingAgreement
from judgekit.stats.bradley_terry import BradleyTerry, Games, Ints, connected_parts
from judgekit.stats.intervals import Floats
from judgekit.stats.rank import ELO, MEAN_RATING, MOST_MODELS

_RESAMPLES = 200


@dataclass(frozen=True)
class Strengths:
    names: list[str]
    prompt: Ints
    judge: BradleyTerry
    reference: BradleyTerry

    @classmethod
    def fit(cls, table: pl.DataFrame) -> "Strengths | None":
        """`table` has a row for each pair, with `judge_score` and `reference_score`. None if they can't be ranked."""
        table = table.filter(pl.col("model_a") != pl.col("model_b"))
        names = sorted(models_in(table))
        if not 2 <= len(names) <= MOST_MODELS or table["prompt_id"].n_unique() < 2:
            return None
        numbered = table.select(
            pl.col("model_a", "model_b").cast(pl.Enum(names)).to_physical(), pl.col("prompt_id").rank("dense") - 1
        )
        a, b, prompt = (column.to_numpy().astype(np.intp) for column in numbered)
        judge, reference = (
            Games(len(names), a, b, table[name].to_numpy(), np.ones(len(a)), np.empty((0, len(a))))
            for name in ("judge_score", "reference_score")
        )
        return (
            None if connected_parts(judge).max() else cls(names, prompt, BradleyTerry(judge), BradleyTerry(reference))
        )


def ranking_agreement(strengths: Strengths | None) -> RankingAgreement | None:
    """None with fewer than three models."""
    if strengths is None or len(strengths.names) < 3:
        return None
    fits, prompts, random = (
        (strengths.judge, strengths.reference),
        int(strengths.prompt.max()) + 1,
        np.random.default_rng(0),
    )
    weights = (random.exponential(size=prompts)[strengths.prompt] for _ in range(_RESAMPLES))
    draws = [_tau(*(fit.refit(replace(fit.games, weight=weight)) for fit in fits)) for weight in weights]
    value, (low, high) = _tau(*(fit.parameters for fit in fits)), np.quantile(draws, [0.025, 0.975])
    ratings = MEAN_RATING + ELO * np.column_stack([fit.parameters for fit in fits])
    return RankingAgreement(
        kendall=Estimate(value=value, low=min(low, value), high=max(high, value), se=float(np.std(draws)), n=prompts),
        ratings={strengths.names[n]: tuple(ratings[n]) for n in np.argsort(-ratings[:, 1], kind="stable")},
    )


def _tau(first: Floats, second: Floats) -> float:
    """Tau-a, which is 0 rather than undefined when a judge rates every model the same."""
    ours, theirs = (np.sign((side[:, None] - side).round(6)) for side in (first, second))
    return float((ours * theirs).sum() / (len(first) * (len(first) - 1)))
