"""Models' strengths by the judge and by a reference, fitted on the same pairs so that they can be compared."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.records.tables import models_in
from judgekit.results.calibration import RankingAgreement
from judgekit.stats.bradley_terry import BradleyTerry, Games, connected_parts
from judgekit.stats.clusters import Ints, cluster_key, count_clusters
from judgekit.stats.intervals import Floats
from judgekit.stats.rank import ELO, MEAN_RATING, MOST_MODELS

_RESAMPLES = 200


@dataclass(frozen=True)
class Strengths:
    names: list[str]
    prompt: Ints
    cluster: Ints
    """Like `prompt`, a number from zero for each game."""
    judge: BradleyTerry
    reference: BradleyTerry

    @classmethod
    def fit(cls, table: pl.DataFrame) -> "Strengths | None":
        """`table` has a row for each pair, with `judge_score` and `reference_score`. None if they can't be ranked."""
        table = table.filter(pl.col("model_a") != pl.col("model_b"))
        names = sorted(models_in(table))
        if not 2 <= len(names) <= MOST_MODELS or count_clusters(table) < 2:
            return None
        numbered = table.select(
            pl.col("model_a", "model_b").cast(pl.Enum(names)).to_physical(),
            pl.col("prompt_id").rank("dense") - 1,
            cluster_key(table).rank("dense") - 1,
        )
        a, b, prompt, cluster = (column.to_numpy().astype(np.intp) for column in numbered)
        judge = Games(len(names), a, b, table["judge_score"].to_numpy(), np.ones(len(a)), np.empty((0, len(a))))
        if connected_parts(judge).max() > 0:
            return None
        reference = replace(judge, score=table["reference_score"].to_numpy())
        return cls(names, prompt, cluster, BradleyTerry(judge), BradleyTerry(reference))

    @property
    def clusters(self) -> int:
        return int(self.cluster.max()) + 1


def ranking_agreement(strengths: Strengths | None) -> RankingAgreement | None:
    """None with fewer than three models."""
    if strengths is None or len(strengths.names) < 3:
        return None
    judge, reference = strengths.judge, strengths.reference
    random = np.random.default_rng(0)
    draws = []
    for _ in range(_RESAMPLES):
        weight = random.exponential(size=strengths.clusters)[strengths.cluster]
        by_judge = judge.refit(replace(judge.games, weight=weight))
        by_reference = reference.refit(replace(reference.games, weight=weight))
        draws.append(_tau(by_judge, by_reference))
    tau = _tau(judge.parameters, reference.parameters)
    low, high = np.quantile(draws, [0.025, 0.975])
    kendall = Estimate(value=tau, low=min(low, tau), high=max(high, tau), se=float(np.std(draws)), n=strengths.clusters)
    ratings = MEAN_RATING + ELO * np.column_stack([judge.parameters, reference.parameters])
    best_first = np.argsort(-ratings[:, 1], kind="stable")
    return RankingAgreement(kendall=kendall, ratings={strengths.names[n]: tuple(ratings[n]) for n in best_first})


def _tau(first: Floats, second: Floats) -> float:
    """Tau-a, which is 0 rather than undefined when a judge rates every model the same."""
    ours, theirs = (np.sign((side[:, None] - side).round(6)) for side in (first, second))
    return float((ours * theirs).sum() / (len(first) * (len(first) - 1)))
