"""Counts that results of pairs and of grades both have."""

from collections.abc import Collection, Mapping, Sequence

import polars as pl

from judgekit.records.votes import SKIPPED, Counts


def total(counts: Sequence[Counts], lost: Mapping[str, int], models: Collection[str]) -> Counts:
    """The sum over `models`, with the rows of any model that a run has lost altogether."""
    summed = Counts(**{name: sum(getattr(each, name) for each in counts) for name in Counts.model_fields})
    return summed.with_missing(sum(number for model, number in lost.items() if model not in models))


def failure_reasons(table: pl.DataFrame) -> dict[str, int]:
    """The commonest first."""
    failed = table.filter(pl.col("failure") != SKIPPED)["failure"]
    return dict(failed.value_counts().sort("count", "failure", descending=True).rows())
