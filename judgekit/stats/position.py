"""How much the order of the answers matters to a judge."""

import polars as pl

from judgekit.results.position import Position
from judgekit.stats.comparisons import direction
from judgekit.stats.intervals import ALPHA, pooled_mean
from judgekit.stats.sequential import anytime_mean


def position(comparisons: pl.DataFrame, alpha: float = ALPHA, *, anytime: bool = False) -> Position:
    pairs = comparisons.drop_nulls("consistent")
    forward, backward = direction(pl.col("p_forward")), direction(pl.col("p_backward"))
    first = (forward == 1).cast(pl.Float64) + (backward == 0)
    decided = (forward != 0.5).cast(pl.Float64) + (backward != 0.5)
    consistent, deciding = pl.col("consistent"), pairs.filter(decided > 0)
    soft, first_slot = pairs.filter("is_probability"), (pl.col("p_forward") + 1 - pl.col("p_backward")) / 2
    if anytime:
        consistency, first_rate = anytime_mean(pairs, consistent), anytime_mean(deciding, first / decided)
    else:
        consistency = pooled_mean(pairs, consistent, alpha=alpha)
        first_rate = pooled_mean(deciding, first / decided, weight=decided, alpha=alpha)
    return Position(
        consistency=consistency,
        first_rate=first_rate,
        first_probability=anytime_mean(soft, first_slot) if anytime else pooled_mean(soft, first_slot, alpha=alpha),
        pairs=pairs.height,
        consistent=int(pairs["consistent"].sum()),
        always_first=pairs.filter(first == 2).height,
        always_second=pairs.filter(first == 0, decided == 2).height,
    )
