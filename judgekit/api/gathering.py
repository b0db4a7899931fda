"""Loads the sources of `report` and `export`, which may be votes or grades."""

import polars as pl

from judgekit.api import grades, loading
from judgekit.formats.run_folder import RunFolder
from judgekit.jobs.calibrate import CalibrateJob
from judgekit.jobs.reading import VoteSources
from judgekit.jobs.report import Gathering
from judgekit.records.answers import Answer, AnswerSet
from judgekit.records.prompts import Prompt

RUN_FILES = (
    "run",
    "summary",
    "prompts",
    "responses",
    "votes",
    "grades",
    "failures",
    "labels",
    "imported_labels",
    "checklists",
)


def vote_sources(job: Gathering) -> VoteSources:
    given = {name: getattr(job, name) for name in job.model_fields_set & set(VoteSources.model_fields)}
    return VoteSources(votes=job.sources, **given)


def are_grades(job: Gathering) -> bool:
    return grades.are_grades(job.sources[0], CalibrateJob(votes=job.sources, columns=job.columns))


def votes_of(job: Gathering, warnings: list[str], *, probes: bool = False) -> pl.DataFrame:
    baselines = [job.baseline] if job.baseline else []
    return loading.load_votes(vote_sources(job), warnings, texts=True, baselines=baselines, probes=probes)


def grades_of(job: Gathering, warnings: list[str]) -> pl.DataFrame:
    return loading.select_raters(grades.load_grades(job.sources, job, warnings), job.rater)


def answers_of(job: Gathering, votes: pl.DataFrame) -> AnswerSet:
    """A run's own answers, which have their conversations and checklists, or else the texts in the votes."""
    if len(job.sources) == 1 and (run := RunFolder.at(job.sources[0])):
        return loading.run_answers(run)
    fields = ("model", "sample", "response", "hash", "length")
    sides = (votes.select("prompt_id", "turn", "prompt", **{f: f"{f}_{side}" for f in fields}) for side in "ab")
    known = (
        pl.concat(sides)
        .drop_nulls(["prompt", "response"])
        .unique(["prompt_id", "turn", "model", "sample"], keep="first")
    )
    answers = AnswerSet()
    for name, turn, prompt, model, sample, text, hashed, length in known.iter_rows():
        answers.prompts.setdefault((name, turn), Prompt(prompt_id=name, turn=turn, prompt=prompt or " "))
        answer = Answer(name, turn, model, sample, text, hashed, length)
        answers.by_model.setdefault(model, {}).setdefault(answer.key, []).append(answer)
    return answers
