"""How much the order of the answers matters to a judge."""

import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.results.position import Position
from judgekit.stats.comparisons import direction
from judgekit.stats.intervals import ALPHA, pooled_mean
from judgekit.stats.sequential import anytime_mean


def position(comparisons: pl.DataFrame, alpha: float = ALPHA, *, anytime: bool = False) -> Position:
    def mean(table: pl.DataFrame, value: pl.Expr, weight: pl.Expr | None = None) -> Estimate | None:
        if anytime:
            return anytime_mean(table, value)
        return pooled_mean(table, value, weight=weight, alpha=alpha)

    pairs = comparisons.drop_nulls("consistent")
    forward, backward = direction(pl.col("p_forward")), direction(pl.col("p_backward"))
    # Of a pair's two votes: how many went to the answer shown first, and how many were not ties.
    for_first = (forward == 1).cast(pl.Float64) + (backward == 0)
    decided = (forward != 0.5).cast(pl.Float64) + (backward != 0.5)
    probability_for_first = (pl.col("p_forward") + 1 - pl.col("p_backward")) / 2
    return Position(
        consistency=mean(pairs, pl.col("consistent")),
        first_rate=mean(pairs.filter(decided > 0), for_first / decided, weight=decided),
        first_probability=mean(pairs.filter("is_probability"), probability_for_first),
        pairs=pairs.height,
        consistent=int(pairs["consistent"].sum()),
        always_first=pairs.filter(for_first == 2).height,
        always_second=pairs.filter(for_first == 0, decided == 2).height,
    )
