"""Several judges' comparisons as one jury's."""

import polars as pl

from judgekit.records.tables import PAIR
from judgekit.records.text import text_hash
from judgekit.records.votes import SKIPPED, JuryRule
from judgekit.stats.comparisons import SCORED, direction

_KEY = [*PAIR, "repeat", "probe"]


def jury_comparisons(comparisons: pl.DataFrame, rule: JuryRule) -> pl.DataFrame:
    """By `vote` the commonest verdict wins, and a draw between verdicts is a tie.

    A comparison needs every judge. With one missing it would be another jury's verdict.
    """
    judges = sorted(comparisons["rater"].unique())
    verdict: dict[str, pl.Expr] = {}
    for name in ("score", "p_forward", "p_backward"):
        combined = _commonest(pl.col(name)) if rule == "vote" else pl.col(name).mean()
        verdict[name] = pl.when(pl.col(name).count() == len(judges)).then(combined)
    for name in ("strong", "strong_forward", "strong_backward"):
        verdict[name] = pl.col(name).all()
    failed = pl.col("failure").filter(pl.col("failure") != SKIPPED).first()
    lacks_a_judge = pl.col("score").count() < len(judges)
    verdict["failure"] = pl.coalesce(failed, pl.when(lacks_a_judge).then(pl.lit(SKIPPED)))

    other_columns = pl.exclude(*_KEY, *verdict).first(ignore_nulls=True)
    merged = comparisons.group_by(_KEY, maintain_order=True).agg(other_columns, **verdict)
    orders_agree = direction(pl.col("p_forward")) == direction(pl.col("p_backward"))
    return merged.with_columns(
        rater=pl.lit(f"jury of {len(judges)} by {rule}#{text_hash(repr(judges))[:6]}"),
        is_probability=rule == "mean",
        consistent=pl.when(SCORED & ~pl.col("identical")).then(orders_agree),
        separate_games=False,
    ).select(comparisons.columns)


def _commonest(scores: pl.Expr) -> pl.Expr:
    wins, ties, losses = ((direction(scores) == outcome).sum() for outcome in (1, 0.5, 0))
    mostly_wins = (wins > ties) & (wins > losses)
    mostly_losses = (losses > ties) & (losses > wins)
    return pl.when(mostly_wins).then(1.0).when(mostly_losses).then(0.0).otherwise(0.5)


def lacking_a_juror(jury: pl.DataFrame, jurors: pl.DataFrame) -> pl.DataFrame:
    """The jury's comparisons that were skipped although some of its judges scored them."""
    return jury.filter(failure=SKIPPED).join(jurors.filter(SCORED), on=_KEY, how="semi", nulls_equal=True)
