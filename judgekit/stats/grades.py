"""Folds a rater's grades into one score for each answer."""

import polars as pl

from judgekit.records.tables import ANSWER
from judgekit.records.votes import SKIPPED
from judgekit.stats.intervals import RATE, Bounds

IS_ITEM = pl.col("item").is_not_null()
PASSED = pl.when(pl.col("weight") < 0).then(1 - pl.col("score")).otherwise("score")
"""For an item: yes passes, unless the question describes a fault."""
IS_MISSED = (pl.col("pass_mark") - 1e-9 > PASSED).fill_null(PASSED <= 0.5)
"""An item with levels may name the lowest that passes."""


def answer_scores(grades: pl.DataFrame) -> pl.DataFrame:
    """A row for each answer and rater, with `score`, its `lowest` possible value, and `failure`.

    Items are scored by HealthBench's rule: the points of those that hold, negative ones included, over the
    positive points. An answer with a failed or missing item has failed. A grade without an item outranks them.
    """
    key = [*ANSWER, "rater"]
    weight = pl.col("weight")
    positive = weight.clip(lower_bound=0).sum()
    items_asked = pl.col("item").drop_nulls().n_unique().over("prompt_id", "turn", "rater")
    rows = grades.filter(~IS_ITEM | IS_ITEM.all().over(key)).with_columns(
        expected=pl.when(IS_ITEM).then(items_asked).otherwise(1)
    )
    failure = pl.coalesce(
        pl.col("failure").filter(pl.col("failure") != SKIPPED).first(),
        pl.col("failure").first(ignore_nulls=True),
        pl.when(pl.len() < pl.col("expected").first()).then(pl.lit("missing_item")),
        pl.when(positive <= 0).then(pl.lit("no_positive_weight")),
    )
    return rows.group_by(key, maintain_order=True).agg(
        pl.col("rater_kind", "category", "stratum", "scale", "cost", "chance", "hash", "prompt").first(
            ignore_nulls=True
        ),
        pl.col("^(cluster|input_hash)$").first(ignore_nulls=True),  # a pattern, since a table may lack them
        failure=failure,
        score=pl.when(failure.is_null()).then((weight * pl.col("score")).sum() / positive),
        lowest=pl.when(positive > 0).then(weight.clip(upper_bound=0).sum() / positive),
    )


def score_bounds(grades: pl.DataFrame, answers: pl.DataFrame) -> Bounds | None:
    """The range that an answer's score can take, where it is known."""
    if grades["scale"].count():
        return 1.0, float(grades["scale"].drop_nulls()[0])
    if not grades["score"].drop_nulls().is_between(0, 1).all():
        return None
    if answers.is_empty():
        return RATE
    return float(answers["lowest"].fill_null(0).to_numpy().min()), 1.0
