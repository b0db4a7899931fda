"""Reads what earlier formats stored as today's. Nothing else knows how they differ, and no file is rewritten.

Format 1 has no `rules`, `rows` or `input_hash`, and kept some of its manifest only in the summary.
Its anchors, splits and labels are the same as today's.
"""

from collections.abc import Callable
from typing import Any

import polars as pl

from judgekit.formats.joins import with_inputs_of_answers
from judgekit.records.answers import AnswerSet
from judgekit.runs.manifest import Manifest, Rules


def current_manifest(stored: dict[str, Any], read_summary: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    if stored["format"] > 1:
        return stored
    summary = read_summary()
    counted = summary.get("models", []) if stored["command"] in ("compare", "grade", "likelihood") else []
    return stored | {
        "rules": Rules.of(stored["command"], stored["job"], len(stored["judges"])),
        "judges": [_current_judge(judge, summary.get("warnings", [])) for judge in stored["judges"]],
        "incomplete": summary.get("incomplete"),
        "served": {usage["name"]: usage["served"] for usage in summary.get("usage", [])},
        "requested": {model["model"]: model["counts"]["requested"] for model in counted},
    }


def _current_judge(stored: dict[str, Any], warnings: list[str]) -> dict[str, Any]:
    spec = (stored.get("judge") or {}).get("model")
    # Format 1 recorded this in a warning and nowhere else.
    judge = stored | {"versioned": not any(warning.startswith(f"{spec} declares no version") for warning in warnings)}
    if template := stored.get("template"):
        has_own_tags = "rubric" not in stored and stored["judge"]["verdict"] == "tag" and "[[" in template
        if "verdict_format" not in template and not has_own_tags:
            judge["ending"] = f"\n\n{stored['verdict_format']}"
    return judge


def current_rows(table: pl.DataFrame, manifest: Manifest, read_answers: Callable[[], AnswerSet]) -> pl.DataFrame:
    """`table` is the run's votes or its grades."""
    if manifest.format > 1:
        return table
    table = with_inputs_of_answers(table, read_answers())
    if "served" not in table.columns:
        return table
    # With several versions, it is unknown which one gave which grade.
    only_version = {rater: versions[0] for rater, versions in manifest.served.items() if len(versions) == 1}
    if not only_version:
        return table
    return table.with_columns(served=pl.col("rater").replace_strict(only_version, default=None))
