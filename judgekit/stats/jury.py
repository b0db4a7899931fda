"""Several judges' comparisons as one jury's."""

from typing import Literal

import polars as pl

from judgekit.records.tables import PAIR
from judgekit.records.text import text_hash
from judgekit.records.votes import SKIPPED
from judgekit.stats.comparisons import SCORED, direction

JuryRule = Literal["vote", "mean"]
_KEY = [*PAIR, "repeat", "probe"]


def jury_comparisons(comparisons: pl.DataFrame, rule: JuryRule) -> pl.DataFrame:
    """By `vote` the commonest verdict wins, and a draw between verdicts is a tie.

    A comparison needs every judge. With one missing it would be another jury's verdict.
    """
    jurors = comparisons["rater"].n_unique()

    def combined(name: str) -> pl.Expr:
        won, tied, lost = ((direction(pl.col(name)) == outcome).sum() for outcome in (1, 0.5, 0))
        vote = (
            pl.when((won > tied) & (won > lost)).then(1.0).when((lost > tied) & (lost > won)).then(0.0).otherwise(0.5)
        )
        return pl.when(pl.col(name).count() == jurors).then(vote if rule == "vote" else pl.col(name).mean()).alias(name)

    failed = pl.col("failure").filter(pl.col("failure") != SKIPPED).first()
    decided = [
        *map(combined, ("score", "p_forward", "p_backward")),
        *(pl.col(name).all() for name in ("strong", "strong_forward", "strong_backward")),
        pl.coalesce(failed, pl.when(pl.col("score").count() < jurors).then(pl.lit(SKIPPED))).alias("failure"),
    ]
    own = {*_KEY, *(column.meta.output_name() for column in decided)}
    merged = comparisons.group_by(_KEY, maintain_order=True).agg(*decided, pl.exclude(own).first(ignore_nulls=True))
    return merged.with_columns(
        rater=pl.lit(f"jury of {jurors} by {rule}#{text_hash(repr(sorted(comparisons['rater'].unique())))[:6]}"),
        is_probability=rule == "mean",
        consistent=pl.when(SCORED & ~pl.col("identical")).then(
            direction(pl.col("p_forward")) == direction(pl.col("p_backward"))
        ),
        separate_games=False,
    ).select(comparisons.columns)


def lacking_a_juror(jury: pl.DataFrame, jurors: pl.DataFrame) -> pl.DataFrame:
    """The jury's comparisons that were skipped although some of its judges scored them."""
    return jury.filter(failure=SKIPPED).join(jurors.filter(SCORED), on=_KEY, how="semi", nulls_equal=True)
