"""Reads grades, a judge's or people's, into a validated table."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from judgekit.errors import InputError, some
from judgekit.formats import outside
from judgekit.formats.columns import NUMBER, Columns
from judgekit.formats.headers import Headers
from judgekit.formats.identities import prompt_ids, raters
from judgekit.formats.responses import ID_ALIASES
from judgekit.formats.rows import Rows, open_rows
from judgekit.formats.writing import sparse_rows
from judgekit.records.grades import Grade
from judgekit.records.options import Reading
from judgekit.records.tables import GRADES, GRADING, completed
from judgekit.records.text import remove_reasoning, text_hash
from judgekit.records.votes import RaterKind

FIELDS = frozenset(Grade.model_fields)
_ALIASES = ID_ALIASES | {"instruction": "prompt", "task_id": "prompt_id"}
_ALIASES |= {"judge": "rater", "annotator": "rater", "criterion": "item", "points": "weight", "grade": "score"}
_WORDS = dict.fromkeys(("yes", "y", "true", "pass", "passed", "met"), "1") | dict.fromkeys(
    ("no", "n", "false", "fail", "failed", "unmet"), "0"
)


def open_grades(source: Any, job: Reading, warnings: list[str]) -> Rows:
    return open_rows(source, Headers(FIELDS, _ALIASES, job.columns), outside.GRADES, warnings)


def read_grades(source: Any, job: Reading, warnings: list[str], kind: RaterKind = "model") -> pl.DataFrame:
    rows = open_grades(source, job, warnings)
    columns = Columns(rows, [*FIELDS, "id", "idx"])
    if "score" not in columns and "failure" not in columns:
        raise rows.lacks('"score" column', "score")
    if "score" in columns and not columns.frame["score"].dtype.is_numeric():
        said = columns.text("score")
        columns.frame = columns.frame.with_columns(
            said.str.strip_chars().str.to_lowercase().replace_strict(_WORDS, default=said)
        )
    models = columns.word("model")
    if "model" in columns:
        columns.refuse(models.is_null(), "model", "name the model that gave the answer")
    score, scale = columns.number("score", -1e15, 1e15), columns.number("scale", 2, 1e6, whole=True)
    columns.refuse(
        scale.is_not_null() & ~score.is_between(1, scale), "score", "marks run from 1 to the top of the scale"
    )
    hashes = [None if text is None else text_hash(remove_reasoning(text)) for text in columns.text("response")]
    table = pl.DataFrame(
        [
            columns.frame[NUMBER],
            prompt_ids(columns, warnings),
            models.fill_null(rows.stem or "model"),
            *(columns.word(name) for name in ("item", "failure", "category", "stratum")),
            columns.word("hash").fill_null(pl.Series(hashes, dtype=pl.String)),
            *(columns.text(name) for name in ("question", "miss", "prompt", "response", "explanation")),
            columns.whole("turn", 1),
            columns.whole("sample", 0),
            columns.flag("must_pass"),
            columns.number("weight", -1e9, 1e9).fill_null(1),
            columns.number("cost", 0, 1e9),
            score,
            scale,
        ]
    ).with_columns(
        *raters(columns, kind),
        score=pl.when(pl.col("failure").is_null()).then("score"),
        failure=pl.col("failure").fill_null(pl.when(pl.col("score").is_null()).then(pl.lit("no_score"))),
    )
    table = table.filter((pl.col("rater_kind") == "model") | pl.col("score").is_not_null())
    if not (rows.dialect and rows.dialect.appended):
        clashes = (
            table.filter(rater_kind="model")
            .group_by(GRADING, maintain_order=True)
            .agg(NUMBER)
            .filter(pl.col(NUMBER).list.len() > 1)
        )
        if clashes.height:
            raise InputError(
                f"{rows.name}: one judge grades the same answer more than once, in {rows.unit}s "
                f"{some(' and '.join(map(str, numbers[:3])) for numbers in clashes[NUMBER])}. Remove the "
                'duplicates, or tell them apart with a "sample", "item", "turn" or "rater" column.'
            )
    return completed(table.unique(GRADING, keep="last", maintain_order=True), GRADES)


def grade_rows(grades: pl.DataFrame) -> Iterator[dict[str, object]]:
    return sparse_rows(grades, Grade)
