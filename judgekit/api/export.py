"""`export`: votes and grades in other formats, and pairs for labelling elsewhere."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import polars as pl

from judgekit.api import gathering, loading
from judgekit.api.label import pairs_to_label
from judgekit.api.own_headers import check_columns
from judgekit.api.winrate_result import judged_comparisons
from judgekit.errors import InputError, count
from judgekit.formats import files
from judgekit.formats.grades import grade_rows
from judgekit.formats.outside import alpacaeval, blind_sheet, label_studio
from judgekit.formats.votes import vote_rows
from judgekit.formats.writing import format_of, write_rows
from judgekit.jobs.export import ExportJob
from judgekit.jobs.winrate import WinRateOptions
from judgekit.labelling.sample import Drawn
from judgekit.records.base import validate
from judgekit.records.votes import SKIPPED
from judgekit.results.sharing import ExportResult
from judgekit.stats.comparisons import against


def export(sources: Any, *, out: Any, **options: Any) -> ExportResult:
    """Write run folders, votes or grades to `out`. `options` are ExportJob's other fields, such as `to`."""
    return execute(validate(ExportJob, {"sources": sources, "out": out, **options}))


def execute(job: ExportJob) -> ExportResult:
    check_columns(job)
    warnings: list[str] = []
    to = job.to or (
        "alpacaeval" if job.out.name == "annotations.json" else "grades" if gathering.are_grades(job) else "votes"
    )
    _check_target(job, to)
    configuration = str(job.out.with_suffix(".xml")) if to == "label-studio" else None
    rows = list(_rows(job, to, warnings))
    write_rows(job.out, rows)
    if configuration:
        files.write_text(Path(configuration), label_studio.CONFIGURATION)
    return ExportResult(to=to, rows=len(rows), out=str(job.out), configuration=configuration, warnings=warnings)


def _check_target(job: ExportJob, to: str) -> None:
    if format_of(job.out) != ".json" and to in ("alpacaeval", "label-studio"):
        raise InputError(f"{job.out}: for {to} the name must end in .json.")
    if to == "sheet" and job.out.exists():
        raise InputError(f"{job.out} already exists, and may hold someone's labels. Name another file.")
    read = [source.resolve() for source in (*job.sources, *job.responses, job.prompts) if isinstance(source, Path)]
    in_a_run = job.out.exists() and (job.out.parent / "run.json").exists() and job.out.stem in gathering.RUN_FILES
    if job.out.resolve() in read or in_a_run:
        raise InputError(f"{job.out} is an input or part of a run; choose another --out.")


def _rows(job: ExportJob, to: str, warnings: list[str]) -> Iterator[dict[str, Any]]:
    if to == "grades":
        return grade_rows(gathering.grades_of(job, warnings))
    votes = gathering.votes_of(job, warnings, probes=to == "votes")
    if to == "votes":
        return vote_rows(votes)
    if not votes.filter(pl.all_horizontal(pl.col("prompt", "response_a", "response_b").is_not_null())).height:
        raise InputError(f"--to {to} needs the prompts and answers. Name them with --responses.")
    if to == "alpacaeval":
        return map(alpacaeval.annotation, _comparisons(job, votes, warnings).iter_rows(named=True))
    sample = pairs_to_label(votes, gathering.answers_of(job, votes), job, by_text=True)
    if to == "label-studio":
        return (label_studio.task(drawn.view("")) for drawn in sample)
    return (blind_sheet.sheet_row(drawn.view(rater), rater) for rater, drawn in _dealt(sample, job.annotator or [""]))


def _comparisons(job: ExportJob, votes: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    """As their run scored them. The layout has no word for skipped, and those would be read as failures."""
    combine = loading.with_runs_rule(job, job.sources).combine
    options = WinRateOptions(combine=combine, jury=loading.jury_of(job.sources, votes))
    votes = votes if options.jury else loading.one_rater(votes, jury=False)
    baselines = loading.find_baselines(votes, [job.baseline] if job.baseline else [], job.sources)
    rows = against(judged_comparisons(votes, options), baselines)
    judged = rows.filter(pl.col("failure").ne_missing(SKIPPED))
    if skipped := rows.height - judged.height:
        lost = f"{count(skipped, 'skipped comparison')}, which AlpacaEval's layout can't hold"
        if loading.unfinished(job.sources):
            raise InputError(f"The run is not finished, and has {lost}. Finish it, or export with --to votes.")
        warnings.append(f"Left out: {lost}.")
    return judged


def _dealt(sample: list[Drawn], raters: list[str]) -> list[tuple[str, Drawn]]:
    owners = dict(zip((drawn.key for drawn in sample if not drawn.shared), cycle(raters)))
    return [(rater, drawn) for rater in raters for drawn in sample if drawn.shared or owners[drawn.key] == rater]
