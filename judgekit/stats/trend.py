"""Several runs as a line, which breaks wherever their figures stop being comparable."""

from dataclasses import dataclass

import polars as pl

from judgekit.results.trend import TrendPoint
from judgekit.stats.intervals import prompt_mean


@dataclass(frozen=True)
class Measured:
    point: TrendPoint
    setting: dict[str, object]
    """Everything that must stay the same for a change to be the candidate's."""
    outcomes: pl.DataFrame | None
    """`prompt_id`, `turn` and `score`. None where a plain paired mean of them would mislead."""
    span: float | None
    """How far apart two outcomes can be."""


def trend(measured: list[Measured]) -> list[TrendPoint]:
    points, last = [], dict[str, Measured]()
    for now in measured:
        point = now.point
        if before := last.get(point.series):
            breaks = [name for name, value in now.setting.items() if before.setting.get(name) != value]
            change = None
            if not breaks and now.outcomes is not None and before.outcomes is not None:
                ours, theirs = (
                    side.group_by("prompt_id", "turn", maintain_order=True).agg(pl.col("score").mean())
                    for side in (now.outcomes, before.outcomes)
                )
                both = ours.join(theirs, on=["prompt_id", "turn"], maintain_order="left")
                bounds = (-now.span, now.span) if now.span else None
                change = prompt_mean(both, pl.col("score") - pl.col("score_right"), bounds=bounds)
            point = point.model_copy(update={"breaks": breaks, "change": change})
        points.append(point)
        last[point.series] = now
    return points
