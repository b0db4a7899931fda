"""Reads grades, a judge's or people's, into a validated table."""

from collections.abc import Collection, Iterator
from typing import Any

import polars as pl

from judgekit.errors import InputError, count, some
from judgekit.formats import outside
from judgekit.formats.columns import NUMBER, Columns
from judgekit.formats.headers import Headers, tidy
from judgekit.formats.identities import prompt_ids, raters
from judgekit.formats.responses import ID_ALIASES
from judgekit.formats.rows import Rows, open_rows
from judgekit.formats.writing import sparse_rows
from judgekit.jobs.reading import Reading
from judgekit.jobs.scores import ScoreOptions
from judgekit.records.grades import Grade
from judgekit.records.tables import ANSWER, GRADES, GRADING, completed
from judgekit.records.text import remove_reasoning, text_hash
from judgekit.records.votes import SKIPPED, RaterKind

FIELDS = frozenset({*Grade.model_fields, "scaffold"})
ALIASES = ID_ALIASES | {"instruction": "prompt", "task_id": "prompt_id", "instance_id": "prompt_id"}
ALIASES |= {"judge": "rater", "annotator": "rater", "criterion": "item", "points": "weight", "grade": "score"}
ALIASES |= {"model_name": "model"}
_SUCCESS = ("passed", "success", "correct", "resolved")
ALIASES |= dict.fromkeys((*_SUCCESS, "reward"), "score") | dict.fromkeys(("attempt", "trial", "epoch"), "sample")
_WORDS = dict.fromkeys(("yes", "y", "true", "pass", "passed", "met"), "1") | dict.fromkeys(
    ("no", "n", "false", "fail", "failed", "unmet", "not met"), "0"
)
_NO_FAILURE = ("false", "no", "0", "none", "null", "nan", "na", "n/a")


def open_grades(source: Any, job: Reading, warnings: list[str], kind: RaterKind = "model") -> Rows:
    aliases = ALIASES | {"reviewer": "rater"} if kind == "human" else ALIASES
    return open_rows(source, Headers(FIELDS, aliases, job.columns), outside.GRADES, warnings)


def read_grades(
    source: Any, job: Reading, warnings: list[str], kind: RaterKind = "model", faults: Collection[str] = ()
) -> pl.DataFrame:
    """`faults` are items known from elsewhere to have a negative weight."""
    rows = open_grades(source, job, warnings, kind)
    columns = Columns(rows, [*FIELDS, "id", "idx"])
    if "score" not in columns and "failure" not in columns:
        raise rows.lacks('"score" column', "score")
    unused = [name for name in rows.columns if name not in {*FIELDS, "id", "idx"} and not name.startswith("_")]
    if unused and not rows.dialect:
        warnings.append(
            f"{rows.name}: these columns are not used: {some(unused, 12)}. --columns FIELD=HEADER maps one."
        )
    _refuse_passes_of_faults(columns, faults, job.columns.get("score", ""))
    if "score" in columns and not columns.frame["score"].dtype.is_numeric():
        said = columns.text("score")
        words = said.str.strip_chars().str.to_lowercase()
        is_mark = columns.word("scale").is_not_null()
        columns.refuse(is_mark & words.is_in(list(_WORDS)), "score", 'give a mark, or leave its "scale" blank')
        columns.frame = columns.frame.with_columns(words.replace_strict(_WORDS, default=said))
    models = columns.word("model")
    if "model" in columns:
        columns.refuse(models.is_null(), "model", "name the model that gave the answer")
    score, scale = columns.number("score", -1e15, 1e15), columns.number("scale", 2, 1e6, whole=True)
    columns.refuse(
        scale.is_not_null() & ~score.is_between(1, scale), "score", "marks run from 1 to the top of the scale"
    )
    failures = columns.word("failure")
    hashes = [None if text is None else text_hash(remove_reasoning(text)) for text in columns.text("response")]
    table = pl.DataFrame(
        [
            columns.frame[NUMBER],
            prompt_ids(columns, warnings),
            models.fill_null(rows.stem or "model") + (" + " + columns.word("scaffold")).fill_null(""),
            failures.set(failures.str.to_lowercase().is_in(_NO_FAILURE).fill_null(False), None),
            *(columns.word(name) for name in ("item", "category", "stratum")),
            columns.word("hash").fill_null(pl.Series(hashes, dtype=pl.String)),
            *(columns.text(name) for name in ("question", "miss", "prompt", "response", "explanation")),
            columns.whole("turn", 1),
            columns.whole("sample", 0),
            columns.flag("must_pass"),
            columns.number("weight", -1e9, 1e9),
            columns.number("cost", 0, 1e9),
            columns.number("chance", 0, 1),
            score,
            scale,
        ]
    ).with_columns(
        *raters(columns, kind),
        score=pl.when(pl.col("failure").is_null()).then("score"),
        failure=pl.col("failure").fill_null(pl.when(pl.col("score").is_null()).then(pl.lit("no_score"))),
    )
    table = table.with_columns(must_pass=pl.when(columns.word("must_pass").is_not_null()).then("must_pass"))
    table = without_blanks(table, keep_ungraded=isinstance(job, ScoreOptions))
    if isinstance(job, ScoreOptions) and job.pass_at and "sample" not in columns:  # as in HumanEval's results
        table = table.with_columns(sample=pl.int_range(pl.len()).over(GRADING))
    table = _with_defaults(table, rows.name, warnings)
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
    kept = table.unique(GRADING, keep="last", maintain_order=True)
    if kept.height < table.height:
        warnings.append(
            f"{rows.name}: {count(table.height - kept.height, 'grade')} gave way to a later one by the same rater. If "
            'they are of different people or models, name those in a "rater" or "model" column.'
        )
    return completed(kept, GRADES)


def _refuse_passes_of_faults(columns: Columns, faults: Collection[str], own_header: str) -> None:
    """A fault's score says whether it is present, so "fail" there would be read as its opposite."""
    is_fault = (columns.number("weight", -1e9, 1e9) < 0) | columns.word("item").is_in(list(faults))
    said = columns.word("score").str.to_lowercase()
    is_pass_or_fail = said.is_in(["pass", "passed", "fail", "failed"])
    headers = {tidy(own_header)} if "score" in columns.rows.mapped else columns.rows.own_names - {*columns.rows.columns}
    if not headers.isdisjoint((*_SUCCESS, "pass", "pass/fail")):
        is_pass_or_fail = said.is_not_null()
    columns.refuse(
        (is_fault & is_pass_or_fail).fill_null(False),
        "score",
        'this item is a fault, so say under the header "score" whether it is present: yes or no',
    )


def without_blanks(table: pl.DataFrame, *, keep_ungraded: bool) -> pl.DataFrame:
    """A person's blank is no grade. With `keep_ungraded`, one stays as skipped where nobody gave that grade."""
    is_blank, graded = (pl.col("rater_kind") == "human") & pl.col("score").is_null(), [*ANSWER, "item"]
    ungraded = (
        pl.when(pl.col("item").is_null()).then(is_blank.all().over(ANSWER)).otherwise(is_blank.all().over(graded))
    )
    stays = ungraded & (pl.int_range(pl.len()).over(graded) == 0) & keep_ungraded
    return table.filter(~is_blank | stays).with_columns(
        failure=pl.when(is_blank).then(pl.lit(SKIPPED)).otherwise("failure")
    )


def _with_defaults(table: pl.DataFrame, source: str, warnings: list[str]) -> pl.DataFrame:
    """Fills blanks, and points out a value that was typed once for all of an item's rows, as in merged cells."""
    for name, default in (("weight", 1), ("must_pass", False)):
        value = pl.col(name)
        is_partial = value.has_nulls() & (value.drop_nulls().n_unique() == 1) & (value != default).any()
        items = table.drop_nulls("item").group_by("item", "question", maintain_order=True).agg(is_partial)
        if partial := items.filter(name)["item"].unique(maintain_order=True).to_list():
            warnings.append(
                f"{source}: {name} is given on only some rows of the item {some(partial)}. A blank is read as "
                f"{str(default).lower()}, so fill it in wherever it applies."
            )
        table = table.with_columns(value.fill_null(default))
    return table


def grade_rows(grades: pl.DataFrame) -> Iterator[dict[str, object]]:
    return sparse_rows(grades, Grade)
