"""Whether a judge's fresh verdicts differ from its earlier ones by more than they differ from each other.

A judge that has turned into a coin is as far from itself as from its past, so its swap consistency is compared too.
"""

import math

import polars as pl

from judgekit.calibration.findings import more_to_clear
from judgekit.records.tables import PAIR
from judgekit.results.drift import Drift
from judgekit.stats.clusters import CLUSTER
from judgekit.stats.intervals import ALPHA, DIFFERENCE, pooled_mean


def drift(earlier: pl.DataFrame, fresh: pl.DataFrame, baseline: str | None, tolerance: float) -> Drift:
    """Both tables hold one judge's votes, and `fresh` has each twice, as repeats 0 and 1."""
    table = earlier.filter(~pl.col("identical"), repeat=0).select(*PAIR, CLUSTER, before="p_a")
    for repeat, name in enumerate(("first", "second")):
        table = table.join(
            fresh.filter(repeat=repeat).select(*PAIR, pl.col("p_a").alias(name)), on=PAIR, maintain_order="left"
        )
    table = table.drop_nulls(["before", "first", "second"])
    swapped = table.rename({f"{name}_{x}": f"{name}_{y}" for name in ("model", "sample") for x, y in ("ab", "ba")})
    table = table.join(swapped, on=PAIR, how="left", suffix="_swapped", maintain_order="left")
    then, *now = ((pl.col(name) + pl.col(f"{name}_swapped") - 1).abs() for name in ("before", "first", "second"))
    before, first, second = pl.col("before"), pl.col("first"), pl.col("second")
    moved, noise = ((first - before).abs() + (second - before).abs()) / 2, (first - second).abs()
    is_subject = pl.col("model_b") == baseline if baseline else pl.col("model_a") < pl.col("model_b")
    shift = ((first + second) / 2 - before) * pl.when(is_subject).then(1).otherwise(-1)
    changes = (moved - noise, shift, then - pl.mean_horizontal(now))
    usual, strict = (
        [pooled_mean(table, value, bounds=DIFFERENCE, alpha=alpha) for value in changes]
        for alpha in (ALPHA, ALPHA / len(changes))
    )
    changed = any(found and not found.low <= 0 <= found.high for found in strict)
    unsettled = [found for found in usual if found and max(-found.low, found.high) > tolerance]
    settled = all(usual) and not unsettled
    # Whichever is further settles it first: no change at all, or the edge of the band.
    more = [
        more_to_clear(found, 0 if abs(found.value) > tolerance / 2 else math.copysign(tolerance, found.value))
        for found in unsettled
    ]
    return Drift(
        rater=earlier["rater"][0],
        changed=changed,
        status="changed" if changed else "unchanged" if settled else "not enough data",
        moved=pooled_mean(table, moved),
        noise=pooled_mean(table, noise),
        excess=usual[0],
        shift=usual[1],
        consistency_shift=usual[2],
        more_prompts_needed=None if changed else max(filter(None, more), default=None),
    )
