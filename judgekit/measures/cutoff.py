"""Scores on items from before a model's training data ends, beside those from after."""

import math

import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.records.votes import SKIPPED
from judgekit.results.contamination import CutoffScores
from judgekit.stats.comparisons import SCORED
from judgekit.stats.scores import Scorer

MOST_UNSCORED = 0.05


def around_cutoff(scorer: Scorer, earlier: set[str], later: set[str]) -> list[CutoffScores]:
    found = []
    for (name,), own in scorer.answers.partition_by("model", as_dict=True).items():
        sides = [own.filter(pl.col("prompt_id").is_in(list(ids))) for ids in (earlier, later)]
        before, after = (scorer.mean(side.filter(SCORED)) for side in sides)
        first, second = (side["failure"].count() for side in sides)
        expected = [side.filter(pl.col("failure").ne_missing(SKIPPED)) if scorer.anytime else side for side in sides]
        is_whole = all(side["failure"].count() <= MOST_UNSCORED * side.height for side in expected)
        drop = _less(before, after) if before and after and is_whole else None
        found.append(CutoffScores(model=str(name), before=before, after=after, drop=drop, unscored=(first, second)))
    return found


def _less(first: Estimate, second: Estimate) -> Estimate:
    """The two are independent, so their intervals' arms add in squares (Newcombe, 1998)."""
    value = first.value - second.value
    return Estimate(
        value=value,
        low=value - math.hypot(first.value - first.low, second.high - second.value),
        high=value + math.hypot(first.high - first.value, second.value - second.low),
        se=math.hypot(first.se, second.se),
        n=first.n + second.n,
    )
