"""Loads the grades that a job names, from files, run folders or memory."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from judgekit.api.loading import joined, near_namesakes, run_answers, select_raters, with_prompts
from judgekit.errors import InputError, some
from judgekit.formats import cells, files
from judgekit.formats.answers import read_prompts
from judgekit.formats.grades import open_grades, read_grades, without_blanks
from judgekit.formats.headers import Headers
from judgekit.formats.responses import ID_ALIASES
from judgekit.formats.rows import open_rows
from judgekit.formats.run_folder import RunFolder
from judgekit.jobs.calibrate import CalibrateJob
from judgekit.jobs.reading import Reading
from judgekit.records.tables import ANSWER, GRADING, VOTES, completed
from judgekit.records.votes import RaterKind
from judgekit.stats.grades import IS_ITEM, answer_scores

_COMMENT = re.compile(r"(?<!\S)#|#(?!\S)")
"""A # inside a word, as in `task#3`, is part of the id."""


def load_grades(
    sources: Sequence[Any], job: Reading, warnings: list[str], kind: RaterKind = "model", faults: Collection[str] = ()
) -> pl.DataFrame:
    tables = [_grades_of(source, job, warnings, kind, faults) for source in sources]
    grades = without_blanks(joined(sources, tables, warnings), keep_ungraded=True)  # another source may fill one in
    if ((grades["rater_kind"] == "human") & grades["score"].is_null()).all():
        raise InputError("The grades are all blank.")
    warnings += near_namesakes(set(grades["model"].unique()))
    if len(sources) > 1:
        judged = grades.filter(rater_kind="model")
        if (clashes := judged.filter(judged.select(GRADING).is_duplicated())).height:
            raise InputError(
                f"Two of the sources hold one judge's grades of {some(clashes['model'].unique().sort())}. Give each "
                "source once, and different models different names."
            )
        grades = grades.unique(GRADING, keep="last", maintain_order=True)
    return grades if job.prompts is None else with_prompts(grades, read_prompts(job.prompts, job, warnings))


def _grades_of(
    source: Any, job: Reading, warnings: list[str], kind: RaterKind, faults: Collection[str]
) -> pl.DataFrame:
    run = RunFolder.at(source)
    if run is None:
        return read_grades(source, job, warnings, kind, faults)
    if not run.grades.is_file():
        raise InputError(f"{run.path} holds no grades; it is a run of `judgekit {run.manifest()['command']}`.")
    return with_prompts(read_grades(run.grades, Reading(), warnings), run_answers(run).prompts)


def read_exclusions(path: Path | None, job: Reading, warnings: list[str]) -> dict[str, str]:
    """Prompt ids with their reasons: a table, or a text file with an id on each line and any reason after a #."""
    if path is None:
        return {}
    if path.suffix.lower() in (".txt", ""):
        lines = (_COMMENT.split(line, maxsplit=1) for line in files.read_lines(path))
        return {cells.as_id(name): "".join(reason).strip() for name, *reason in lines if cells.as_id(name)}
    aliases = ID_ALIASES | {"task_id": "prompt_id", "id": "prompt_id"}
    rows = open_rows(path, Headers(frozenset({"prompt_id", "reason"}), aliases, job.columns), (), warnings)
    if "prompt_id" not in rows.columns:
        raise rows.lacks('"prompt_id" column', "prompt_id")
    reasons = {}
    for number, row in rows.numbered:
        if cells.is_blank(row.get("prompt_id")):
            raise InputError(f"{rows.where(number)}: prompt_id is missing; name the prompt to leave out.")
        reasons[cells.as_id(row["prompt_id"])] = cells.as_text(row.get("reason"))
    return reasons


def are_grades(source: Any, job: CalibrateJob) -> bool:
    if run := RunFolder.at(source):
        return not run.votes.is_file() or (
            run.grades.is_file() and job.human is not None and are_grades(job.human, job)
        )
    try:
        columns = set(open_grades(source, job, []).columns)
    except InputError:
        return False  # the reader of votes will say what is wrong
    return "score" in columns and not columns & {"winner", "p_a", "model_a"}


def load_as_votes(job: CalibrateJob, warnings: list[str]) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The judges' and people's grades as votes of yes against no, so that every agreement figure applies to them."""
    judged = select_raters(load_grades(job.votes, job, warnings), job.rater)
    if job.human is None:
        return _as_votes(judged, 0.5), None
    faults = set(judged.filter(pl.col("weight") < 0)["item"].drop_nulls())
    given = select_raters(load_grades([job.human], job, warnings, "human", faults), job.annotator)
    if judged["model"].n_unique() == 1 and "model" not in open_grades(job.human, job, []).columns:
        given = given.with_columns(model=pl.lit(judged["model"][0]))
    if not given["item"].count():  # people graded whole answers, so the judge's items are summed
        judged = completed(answer_scores(judged).with_columns(pl.col("score").clip(0)), dict(judged.schema))
    ours, theirs = _pass_marks(judged, given, job.pass_mark)
    if (ours, theirs) != (0.5, 0.5):
        whose = "" if ours == theirs else f" from the judge, and {theirs:g} or more from people,"
        warnings.append(
            f"Scores of {ours:g} or more{whose} count as a pass, and agreement is on that. --pass-mark moves the line."
        )
    return _as_votes(judged, ours), _as_votes(given, theirs)


def _pass_marks(judged: pl.DataFrame, given: pl.DataFrame, chosen: float | None) -> tuple[float, float]:
    """The lowest passing score on each side. One may give marks where the other says yes or no."""
    (ours, our_top), (theirs, their_top) = _middle(judged), _middle(given)
    if min(our_top, their_top) > 1 and not (judged["scale"].count() and given["scale"].count()):
        ours, our_top = theirs, their_top = _middle(pl.concat([judged, given]))
        if any((side["score"] > our_top).any() for side in (judged, given)):
            raise InputError(
                f'One side names no scale, and gives marks above {our_top:g}. Put its top mark in a "scale" column.'
            )
        if chosen is None and not all((side["score"] >= ours).any() for side in (judged, given)):
            raise InputError(
                f"The judge or the people never give {ours:g} or more, so their scales may differ. Put each scale's "
                'top mark in a "scale" column, or if they are the same, set --pass-mark.'
            )
    if chosen is None:
        return ours, theirs
    top, both_mark = our_top if our_top > 1 else their_top, min(our_top, their_top) > 1
    if not (1 if both_mark else 0) < chosen <= top:
        raise InputError(f"Scores run up to {top:g}, so --pass-mark {chosen:g} tells none apart.")
    if both_mark and our_top != their_top:
        return chosen, 1 + (chosen - 1) * (their_top - 1) / (our_top - 1)
    return (chosen if (chosen > 1) == (our_top > 1) else ours), (chosen if (chosen > 1) == (their_top > 1) else theirs)


def _middle(grades: pl.DataFrame) -> tuple[float, float]:
    """The middle of the scale and its top, which is the highest score unless the grades name it."""
    scores = grades["score"].drop_nulls().to_numpy()
    top = float(grades["scale"].drop_nulls()[0] if grades["scale"].count() else scores.max(initial=1))
    return 0.5 if top == 1 else (float(scores.min(initial=1)) + top) / 2, top


def _as_votes(grades: pl.DataFrame, pass_mark: float) -> pl.DataFrame:
    score = pl.col("score")
    is_probability = (
        IS_ITEM & (score.is_between(0, 1).all() & ~score.is_in([0.0, 1.0]).all()).over("rater") & (pass_mark == 0.5)
    )
    # Beginning with the model's name keeps the answer on side a when the sides are sorted.
    item = pl.col("model") + ", " + pl.col("item").fill_null("whole answer")
    table = grades.with_columns(
        **{f"{name}_a": name for name in (*ANSWER[2:], "hash", "response")},
        model_b=item,
        sample_b=0,
        category=pl.coalesce("item", "category"),
        p_a=pl.when(is_probability).then(score).otherwise(score >= pass_mark),
        is_probability=is_probability,
        repeat=0,
        strong=False,
        identical=False,
    )
    return completed(table, VOTES)
