"""The rows behind a result: each answer or comparison, with its text, verdicts and the user's own columns."""

import json
from collections import defaultdict
from typing import Any

import polars as pl

from judgekit.evidence.evidence import Evidence
from judgekit.records.answers import Answer
from judgekit.records.prompts import Prompt
from judgekit.records.tables import ANSWER, PAIR
from judgekit.stats.comparisons import direction
from judgekit.stats.grades import answer_scores

Row = dict[str, Any]
MOST_NAMED_ITEMS = 50
"""With more different items than this, their columns are numbered by their place in each answer's checklist."""
_TEXTS = ("category", "prompt", "response", "response_a", "response_b", "winner", "failure", "explanation")
_TYPES = {**dict.fromkeys(_TEXTS, pl.String), "score": pl.Float64, "consistent": pl.Boolean}


def graded_examples(evidence: Evidence) -> pl.DataFrame:
    """A row for each answer and rater."""
    by_answer = defaultdict(list)
    for grade in evidence.grades.iter_rows(named=True):
        by_answer[tuple(grade[name] for name in (*ANSWER, "rater"))].append(grade)
    are_named = evidence.grades["item"].n_unique() <= MOST_NAMED_ITEMS
    differ = evidence.grades.filter(pl.col("question").n_unique().over("item") > 1)["item"].unique().to_list()
    rows, extras = [], []
    for scored in answer_scores(evidence.grades).iter_rows(named=True):
        grades = by_answer[tuple(scored[name] for name in (*ANSWER, "rater"))]
        row = {name: scored[name] for name in (*ANSWER, "rater", "category", "score", "failure", "prompt")}
        row["response"] = next((grade["response"] for grade in grades if grade["response"] is not None), None)
        extra = json.loads(grades[0]["extra"] or "{}")
        if found := evidence.find(*(scored[name] for name in ANSWER)):
            prompt, answer = found
            row |= _inputs(prompt, answer) | {"response": answer.text, "cost": answer.cost}
            extra = dict(answer.extra or {})
        row["explanation"] = "\n".join(_explanation(grade) for grade in grades if grade["explanation"]) or None
        for place, grade in enumerate((grade for grade in grades if grade["item"]), 1):
            name = f"item_{grade['item'] if are_named else place}"
            if grade["item"] in differ or not are_named:
                row[f"{name}_question"] = grade["question"] or grade["item"]
            row |= {name: grade["score"], f"{name}_explanation": grade["explanation"]}
        rows.append(row)
        extras.append(extra)
    return _frame(rows, extras)


def _explanation(grade: Row) -> str:
    return f"{grade['item']}: {grade['explanation']}" if grade["item"] else str(grade["explanation"])


def compared_examples(evidence: Evidence) -> pl.DataFrame:
    """A row for each comparison. `score` is model_a's, which is the candidate wherever there is a baseline."""
    comparisons = evidence.against_baselines if evidence.baselines else evidence.comparisons
    winner = direction(pl.col("score")).replace_strict({1.0: "a", 0.5: "tie", 0.0: "b"}, default=None)
    kept = [*PAIR, "rater", "probe", "category", "score", "winner", "consistent", "failure"]
    rows, extras = [], []
    for compared in comparisons.with_columns(winner=winner).iter_rows(named=True):
        row = {name: compared[name] for name in (*kept, "prompt", "response_a", "response_b")}
        row["model"] = compared["model_a"]
        extra: Row = {}
        for side in "ba":  # the candidate's own values come last, and so stand
            name = (compared["prompt_id"], compared["turn"], compared[f"model_{side}"], compared[f"sample_{side}"])
            if found := evidence.find(*name):
                row |= _inputs(*found) | {f"response_{side}": found[1].text}
                extra |= found[1].extra or {}
        row |= {"explanation": compared["explanation_forward"], "explanation_swapped": compared["explanation_backward"]}
        rows.append(row)
        extras.append(extra)
    return _frame(rows, extras)


def _inputs(prompt: Prompt, answer: Answer) -> Row:
    return {
        "prompt": "\n\n".join(prompt.user_turns) or None,
        "messages": [{"role": message.role, "content": message.as_text} for message in answer.history] or None,
        "system": answer.system,
        "context": answer.context,
        "reference": prompt.reference,
    }


def rows_as_examples(rows: list[Row]) -> pl.DataFrame:
    """For commands that write rows of their own."""
    return pl.DataFrame(rows, infer_schema_length=None, strict=False)


def _frame(rows: list[Row], extras: list[Row]) -> pl.DataFrame:
    """Optional columns that hold nothing are left out. A user's column named like one of ours gets a prefix."""
    frame = pl.DataFrame(rows, infer_schema_length=None)
    frame = frame.cast({name: kind for name, kind in _TYPES.items() if name in frame.columns})
    optional = ("messages", "system", "context", "reference", "cost", "probe")
    frame = frame.drop(name for name in optional if name in frame.columns and not frame[name].count())
    for name in dict.fromkeys(name for extra in extras for name in extra):
        column = pl.Series(
            f"own_{name}" if name in frame.columns else name, [extra.get(name) for extra in extras], strict=False
        )
        frame = frame.with_columns(column)
    return frame
