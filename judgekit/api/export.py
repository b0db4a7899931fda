"""`export`: votes and grades in other formats, and pairs for labelling elsewhere or for training."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from judgekit.analysis.exports import (
    alpacaeval_annotations,
    check_whole,
    grades_with_gaps,
    preferences,
    votes_with_gaps,
)
from judgekit.errors import InputError
from judgekit.evidence.grades import are_grades, load_grades
from judgekit.evidence.missing import has_must_pass_items
from judgekit.evidence.names import find_baselines
from judgekit.evidence.raters import with_one_verdict
from judgekit.evidence.votes import load_votes
from judgekit.formats import files
from judgekit.formats.grades import grade_rows
from judgekit.formats.outside import blind_sheet, label_studio
from judgekit.formats.own_headers import checking_columns
from judgekit.formats.votes import vote_rows
from judgekit.formats.writing import format_of, write_rows
from judgekit.jobs.export import ExportJob
from judgekit.labelling.drawing import deal, pairs_to_label
from judgekit.results.sharing import ExportResult
from judgekit.runs.folder import RunFolder


def execute(job: ExportJob) -> ExportResult:
    warnings: list[str] = []
    with checking_columns(job):
        to = job.to or _usual_layout(job)
        _check_target(job, to)
        rows = _rows(job, to, warnings)
    write_rows(job.out, rows)
    configuration = None
    if to == "label-studio":
        configuration = str(job.out.with_suffix(".xml"))
        files.write_text(Path(configuration), label_studio.CONFIGURATION)
    return ExportResult(to=to, rows=len(rows), out=str(job.out), configuration=configuration, warnings=warnings)


def _usual_layout(job: ExportJob) -> str:
    if job.out.name == "annotations.json":
        return "alpacaeval"
    return "grades" if are_grades(job.sources[0], job) else "votes"


def _check_target(job: ExportJob, to: str) -> None:
    if format_of(job.out) != ".json" and to in ("alpacaeval", "label-studio"):
        raise InputError(f"{job.out}: for {to} the name must end in .json.")
    if to == "sheet" and job.out.exists():
        raise InputError(f"{job.out} already exists, and may hold someone's labels. Name another file.")
    read = [source.resolve() for source in (*job.sources, *job.responses, job.prompts) if isinstance(source, Path)]
    folder = RunFolder(job.out.parent)
    is_a_runs_own = folder.manifest_file.exists() and job.out.exists() and job.out in folder.own_files
    if job.out.resolve() in read or is_a_runs_own:
        raise InputError(f"{job.out} is an input or part of a run; choose another --out.")


def _rows(job: ExportJob, to: str, warnings: list[str]) -> list[dict[str, Any]]:
    if to == "grades":
        graded = load_grades(job.sources, job, warnings, job.rater)
        check_whole(graded)
        return list(grade_rows(grades_with_gaps(graded)))
    baselines, combines = [job.baseline] if job.baseline else [], to in ("alpacaeval", "preferences")
    evidence = load_votes(
        job.sources, job, warnings, texts=True, probes=to == "votes", combines=combines, baselines=baselines
    )
    if to in ("votes", "alpacaeval"):
        check_whole(evidence)
        if has_must_pass_items(evidence):
            warnings.append("Votes don't hold the run's must-pass items, so gate on its folder and not on this file.")
    if to == "votes":
        return list(vote_rows(votes_with_gaps(evidence)))
    if not evidence.votes.filter(pl.all_horizontal(pl.col("prompt", "response_a", "response_b").is_not_null())).height:
        raise InputError(f"--to {to} needs the prompts and answers. Name them with --responses.")
    if to == "preferences":
        return preferences(with_one_verdict(evidence, warnings), warnings)
    if to == "alpacaeval":
        evidence = with_one_verdict(evidence, warnings)
        return alpacaeval_annotations(
            replace(evidence, baselines=find_baselines(evidence, baselines, job.sources)), warnings
        )
    sample = pairs_to_label(evidence, job, by_text=True)
    if to == "label-studio":
        return [label_studio.task(drawn.view("")) for drawn in sample]
    return [blind_sheet.sheet_row(drawn.view(rater), rater) for rater, drawn in deal(sample, job.annotator or [""])]
