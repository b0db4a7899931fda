"""A candidate's scores beside the baseline's on the same prompts: tests, and what got worse."""

import numpy as np
import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.results.scores import Paired, Regression
from judgekit.stats.comparisons import SCORED
from judgekit.stats.intervals import Floats, prompt_means

MOST_REGRESSIONS = 50
_RESAMPLES = 4000
_NO_CHANGE = 1e-9


def score_changes(ours: pl.DataFrame, theirs: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """`before`, `after` and their difference as `score`, wherever both models were scored."""
    same = ["prompt_id", "turn", *keys]
    about = pl.col("category", "stratum", "prompt").first(ignore_nulls=True)
    after = ours.filter(SCORED).group_by(same, maintain_order=True).agg(about, after=pl.col("score").mean())
    before = theirs.filter(SCORED).group_by(same).agg(before=pl.col("score").mean())
    both = after.join(before, on=same, nulls_equal=True, maintain_order="left")
    return both.with_columns(score=pl.col("after") - pl.col("before"))


def paired_details(changes: pl.DataFrame, item_changes: pl.DataFrame | None, *, plain: bool) -> Paired:
    """The tests are given only for a `plain` mean over a fixed number of prompts."""
    differences = prompt_means(changes, pl.col("score"))
    better, worse = int((differences > _NO_CHANGE).sum()), int((differences < -_NO_CHANGE).sum())
    is_binary = (
        changes.height == len(differences) and np.isin(changes.select("before", "after").to_numpy(), (0, 1)).all()
    )
    testable = plain and len(differences) > 1
    return Paired(
        better=better,
        worse=worse,
        bootstrap=_bootstrap(differences) if testable and np.ptp(differences) > 0 else None,
        mcnemar_p=_mcnemar(better, worse) if testable and is_binary else None,
        regressions=_regressions(changes, item_changes),
    )


def _bootstrap(differences: Floats) -> Estimate:
    values, counts = np.unique(differences, return_counts=True)
    random, prompts = np.random.default_rng(0), len(differences)
    means = (
        np.concatenate([random.multinomial(prompts, counts / prompts, 100) @ values for _ in range(_RESAMPLES // 100)])
        / prompts
    )
    low, high = np.quantile(means, [0.025, 0.975])
    return Estimate(value=differences.mean(), low=low, high=high, se=means.std(), n=prompts)


def _mcnemar(better: int, worse: int) -> float:
    from statsmodels.stats.contingency_tables import mcnemar

    return float(mcnemar([[0, better], [worse, 0]], exact=True).pvalue)


def _regressions(changes: pl.DataFrame, item_changes: pl.DataFrame | None) -> list[Regression]:
    fallen = changes.filter(pl.col("score") < -_NO_CHANGE).sort("score", maintain_order=True).head(MOST_REGRESSIONS)
    lost: dict[tuple[str, int], list[str]] = {}
    if item_changes is not None:
        for name, turn, item in item_changes.filter(pl.col("score") <= -0.5).select("prompt_id", "turn", "item").rows():
            lost.setdefault((name, turn), []).append(item)
    return [
        Regression(**row, items=lost.get((row["prompt_id"], row["turn"]), []))
        for row in fallen.select("prompt_id", "turn", "prompt", "before", "after").iter_rows(named=True)
    ]
