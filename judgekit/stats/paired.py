"""A candidate's scores beside the baseline's on the same prompts: tests, and what got worse."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from judgekit.records.estimate import Estimate
from judgekit.results.scores import Paired, Regression
from judgekit.stats.clusters import CLUSTER, Ints
from judgekit.stats.comparisons import SCORED
from judgekit.stats.intervals import Floats, prompt_means_and_clusters, sum_by

MOST_REGRESSIONS = 50
_RESAMPLES = 4000
_NO_CHANGE = 1e-9


def score_changes(candidate: pl.DataFrame, baseline: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """`before`, `after` and their difference as `score`, wherever both models were scored."""
    key = ["prompt_id", "turn", *keys]
    details = [pl.col("category", "stratum", "prompt").first(ignore_nulls=True), CLUSTER.first()]
    after = candidate.filter(SCORED).group_by(key, maintain_order=True).agg(*details, after=pl.col("score").mean())
    before = baseline.filter(SCORED).group_by(key).agg(before=pl.col("score").mean())
    both = after.join(before, on=key, nulls_equal=True, maintain_order="left")
    return both.with_columns(score=pl.col("after") - pl.col("before"))


def paired_details(changes: pl.DataFrame, item_changes: pl.DataFrame | None, *, plain: bool) -> Paired:
    """The tests are given only for a `plain` mean over a fixed number of prompts."""
    differences, clusters = prompt_means_and_clusters(changes, pl.col("score"))
    better = int((differences > _NO_CHANGE).sum())
    worse = int((differences < -_NO_CHANGE).sum())
    bootstrap, mcnemar_p = None, None
    if plain and clusters is not None:
        bootstrap = _cluster_bootstrap(differences, clusters)
    elif plain and len(differences) > 1:
        bootstrap = _bootstrap(differences)
        is_binary = np.isin(changes.select("before", "after").to_numpy(), (0, 1)).all()
        if is_binary and changes.height == len(differences):
            mcnemar_p = _mcnemar(better, worse)
    return Paired(
        better=better,
        worse=worse,
        bootstrap=bootstrap,
        mcnemar_p=mcnemar_p,
        regressions=_regressions(changes, item_changes),
    )


def _bootstrap(differences: Floats) -> Estimate | None:
    """None where every prompt changed by the same amount, since the interval would have no width."""
    if np.ptp(differences) == 0:
        return None
    values, counts = np.unique(differences, return_counts=True)
    means = np.concatenate([draws @ values for draws in _resamples(counts)]) / len(differences)
    return _percentile_interval(differences.mean(), means, len(differences))


def _cluster_bootstrap(differences: Floats, clusters: Ints) -> Estimate | None:
    totals, sizes = sum_by(clusters, differences), np.bincount(clusters)
    if np.ptp(totals / sizes) < _NO_CHANGE:
        return None
    kinds, counts = np.unique(np.column_stack([totals, sizes]), axis=0, return_counts=True)
    sums = np.concatenate([draws @ kinds for draws in _resamples(counts)])
    return _percentile_interval(differences.mean(), sums[:, 0] / sums[:, 1], len(sizes))


def _resamples(counts: Ints) -> Iterator[NDArray[np.int64]]:
    """How often each distinct value is drawn, a hundred resamples at a time to bound the memory."""
    random, total = np.random.default_rng(0), int(counts.sum())
    for _ in range(_RESAMPLES // 100):
        yield random.multinomial(total, counts / total, 100)


def _percentile_interval(value: float, means: Floats, n: int) -> Estimate:
    low, high = np.quantile(means, [0.025, 0.975])
    return Estimate(value=value, low=low, high=high, se=means.std(), n=n)


def _mcnemar(better: int, worse: int) -> float:
    from statsmodels.stats.contingency_tables import mcnemar

    return float(mcnemar([[0, better], [worse, 0]], exact=True).pvalue)


def _regressions(changes: pl.DataFrame, item_changes: pl.DataFrame | None) -> list[Regression]:
    largest_falls = (
        changes.filter(pl.col("score") < -_NO_CHANGE).sort("score", maintain_order=True).head(MOST_REGRESSIONS)
    )
    lost_items: dict[tuple[str, int], list[str]] = {}
    if item_changes is not None:
        for name, turn, item in item_changes.filter(pl.col("score") <= -0.5).select("prompt_id", "turn", "item").rows():
            lost_items.setdefault((name, turn), []).append(item)
    return [
        Regression(**row, items=lost_items.get((row["prompt_id"], row["turn"]), []))
        for row in largest_falls.select("prompt_id", "turn", "prompt", "before", "after").iter_rows(named=True)
    ]
