"""Scores on items from before a model's training data ends, beside those from after."""

import math

import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.records.votes import SKIPPED
from judgekit.results.contamination import CutoffScores
from judgekit.stats.clusters import count_clusters
from judgekit.stats.comparisons import SCORED
from judgekit.stats.scores import Scorer

MOST_UNSCORED = 0.05


def around_cutoff(scorer: Scorer, earlier: set[str], later: set[str]) -> list[CutoffScores]:
    results = []
    for (name,), answers in scorer.answers.partition_by("model", as_dict=True).items():
        old = answers.filter(pl.col("prompt_id").is_in(list(earlier)))
        new = answers.filter(pl.col("prompt_id").is_in(list(later)))
        before, after = scorer.mean(old.filter(SCORED)), scorer.mean(new.filter(SCORED))
        drop = None
        if before and after and _is_mostly_scored(old, scorer.anytime) and _is_mostly_scored(new, scorer.anytime):
            drop = _difference(before, after, count_clusters(pl.concat([old, new]).filter(SCORED)))
        unscored = (old["failure"].count(), new["failure"].count())
        results.append(CutoffScores(model=str(name), before=before, after=after, drop=drop, unscored=unscored))
    return results


def _is_mostly_scored(answers: pl.DataFrame, stopped_early: bool) -> bool:
    if stopped_early:  # prompts that an early stop never reached don't count as missing
        answers = answers.filter(pl.col("failure").ne_missing(SKIPPED))
    return answers["failure"].count() <= MOST_UNSCORED * answers.height


def _difference(first: Estimate, second: Estimate, n: int) -> Estimate:
    """The two are independent, so their intervals' arms add in squares (Newcombe, 1998)."""
    value = first.value - second.value
    return Estimate(
        value=value,
        low=value - math.hypot(first.value - first.low, second.high - second.value),
        high=value + math.hypot(first.high - first.value, second.value - second.low),
        se=math.hypot(first.se, second.se),
        n=n,
    )
