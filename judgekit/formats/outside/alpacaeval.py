"""AlpacaEval's model_outputs.json and annotations.json. Both are keyed by the instruction's text."""

from collections.abc import Iterator
from typing import Any

from judgekit.formats.cells import is_blank
from judgekit.formats.rows import dialect
from judgekit.formats.sheets import Row
from judgekit.records.votes import SKIPPED


@dialect("AlpacaEval", "instruction", "output", "generator", "dataset")
def outputs(row: Row) -> Iterator[Row]:
    yield {"category": row["dataset"], **row}


@dialect("AlpacaEval", "instruction", "output_1", "output_2", "preference")
def annotations(row: Row) -> Iterator[Row]:
    preference = _preference(row["preference"])
    yield {
        **{name: row[name] for name in ("prompt_id", "turn", "sample_a", "sample_b", "input") if name in row},
        "prompt": row["instruction"],
        "category": row.get("dataset"),
        "model_a": row.get("generator_1") or "output_1",
        "model_b": row.get("generator_2") or "output_2",
        "response_a": row["output_1"] or "",
        "response_b": row["output_2"] or "",
        "rater": row.get("annotator"),
        "p_a": None if preference is None else 2 - preference,
        "failure": SKIPPED if preference is None and row.get("skipped") else None,
    }


def _preference(value: Any) -> float | None:
    if is_blank(value):
        return None
    preference = float(value)
    if preference == 0:  # a tie, in old files
        return 1.5
    if not 1 <= preference <= 2:
        raise ValueError(f"preference is {preference}, but runs from 1 to 2")
    return preference


def annotation(comparison: Row) -> Row:
    """A comparison from `against` as AlpacaEval writes it: the baseline is the first output, and 2 is its loss."""
    score = comparison["score"]
    row = {
        **{name: comparison[name] for name in ("prompt_id", "turn")},
        "instruction": comparison["prompt"],
        "dataset": comparison["category"],
        "output_1": comparison["response_b"],
        "generator_1": comparison["model_b"],
        "output_2": comparison["response_a"],
        "generator_2": comparison["model_a"],
        "sample_a": comparison["sample_b"],
        "sample_b": comparison["sample_a"],
        "annotator": comparison["rater"],
        "preference": None if score is None else 1 + score,
    }
    return row | {"skipped": True} if comparison["failure"] == SKIPPED else row
