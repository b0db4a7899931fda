"""Scores on items from before a model's training data ends, beside those from after."""

import math

import polars as pl

from judgekit.records.base import Record
from judgekit.records.estimate import Estimate
from judgekit.stats.comparisons import SCORED
from judgekit.stats.scores import Scorer


class CutoffScores(Record):
    model: str
    before: Estimate | None
    """Up to and including the cut-off date."""
    after: Estimate | None
    drop: Estimate | None


def around_cutoff(scorer: Scorer, earlier: set[str], later: set[str]) -> list[CutoffScores]:
    found = []
    for (name,), own in scorer.answers.filter(SCORED).partition_by("model", as_dict=True).items():
        before, after = (scorer.mean(own.filter(pl.col("prompt_id").is_in(list(ids)))) for ids in (earlier, later))
        found.append(
            CutoffScores(model=str(name), before=before, after=after, drop=before and after and _less(before, after))
        )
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
