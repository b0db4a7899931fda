"""The pairs that a sheet of labels is about, ready to be judged."""

from typing import Any

import polars as pl

from judgekit.errors import InputError, count
from judgekit.formats.answers import AnswerReader
from judgekit.jobs.reading import VoteSources
from judgekit.judging.pairs import Pair, pairs_named
from judgekit.records.answers import AnswerSet
from judgekit.records.tables import PAIR
from judgekit.stats.comparisons import combine_orders

EXTRAS = ("reference", "checklist", "system", "context", "messages_a", "messages_b")
"""Columns of a sheet that a judge is shown, though they are no part of a vote."""


def sheet_pairs(
    labels: pl.DataFrame, job: VoteSources, warnings: list[str]
) -> tuple[AnswerSet, list[Pair], pl.DataFrame]:
    """The answers, each labelled pair once, and the labels as votes on those answers.

    The answers are the sheet's own, or else those of the job's `responses`.
    """
    if job.responses:
        reader = AnswerReader(job, warnings)
        reader.read(job.responses)
    else:
        if not labels["response_a"].count() or not (labels["prompt"].count() or job.prompts is not None):
            raise InputError(
                "To be judged, the labels need prompt, response_a and response_b columns. Map yours with --columns, "
                "or name the answers with --responses."
            )
        labels = _number_versions(labels.with_columns(pl.col("response_a", "response_b").fill_null("")))
        reader = AnswerReader(job.model_copy(update={"columns": {}}), warnings)
        reader.read([_responses(labels)])
    labels, answers = labels.drop(EXTRAS), reader.answers
    labelled = combine_orders(labels).select(PAIR).unique(maintain_order=True).rows()
    pairs = pairs_named(answers, labelled)
    if not pairs:
        raise InputError("No labelled pair has both of its answers. Check that ids and model names match.")
    if lacking := len(labelled) - len(pairs):
        warnings.append(f"{count(lacking, 'labelled pair')} can't be judged, for want of two answers.")
    return answers, pairs, labels


def _number_versions(labels: pl.DataFrame) -> pl.DataFrame:
    """Different texts under one prompt and model become its samples."""
    seen: dict[tuple[Any, ...], dict[tuple[Any, ...], int]] = {}
    numbers: dict[str, list[int]] = {"sample_a": [], "sample_b": []}
    for row in labels.iter_rows(named=True):
        for side in "ab":
            versions = seen.setdefault((row["prompt_id"], row["turn"], row[f"model_{side}"]), {})
            version = (row[f"sample_{side}"], row[f"response_{side}"].strip())
            numbers[f"sample_{side}"].append(versions.setdefault(version, len(versions)))
    return labels.with_columns(pl.Series(name, values, pl.Int64) for name, values in numbers.items())


def _responses(labels: pl.DataFrame) -> list[dict[str, Any]]:
    shared = ["prompt_id", "turn", "prompt", "category", "reference", "checklist", "system", "context"]
    sides = pl.concat(
        labels.select(*shared, **{name: f"{name}_{side}" for name in ("model", "sample", "response", "messages")})
        for side in "ab"
    )
    return (
        sides.group_by("prompt_id", "turn", "model", "sample", maintain_order=True).first(ignore_nulls=True).to_dicts()
    )
