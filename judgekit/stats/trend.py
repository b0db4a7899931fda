"""Several runs as a line, which breaks wherever their figures stop being comparable."""

from dataclasses import dataclass

import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.results.trend import TrendPoint
from judgekit.stats.clusters import CLUSTER
from judgekit.stats.intervals import prompt_mean


@dataclass(frozen=True)
class Measured:
    point: TrendPoint
    setting: dict[str, object]
    """Everything that must stay the same for a change to be the candidate's."""
    outcomes: pl.DataFrame | None
    """`prompt_id`, `turn`, `score` and any `cluster`. None where a plain paired mean of them would mislead."""
    span: float | None
    """How far apart two outcomes can be."""


def trend(measured: list[Measured]) -> list[TrendPoint]:
    points = []
    latest: dict[str, Measured] = {}
    for now in measured:
        point = now.point
        before = latest.get(point.series)
        if before is not None:
            breaks = [name for name, value in now.setting.items() if before.setting.get(name) != value]
            change = None if breaks else _change(before, now)
            point = point.model_copy(update={"breaks": breaks, "change": change})
        points.append(point)
        latest[point.series] = now
    return points


def _change(before: Measured, now: Measured) -> Estimate | None:
    """The paired difference on the prompts that both runs scored."""
    if now.outcomes is None or before.outcomes is None:
        return None
    key = ["prompt_id", "turn"]
    later = now.outcomes.group_by(key, maintain_order=True).agg(CLUSTER.first(), pl.col("score").mean())
    earlier = before.outcomes.group_by(key, maintain_order=True).agg(score_before=pl.col("score").mean())
    both = later.join(earlier, on=key, maintain_order="left")
    bounds = (-now.span, now.span) if now.span else None
    return prompt_mean(both, pl.col("score") - pl.col("score_before"), bounds=bounds)
