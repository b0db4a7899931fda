"""`report`: one HTML page from runs, votes or grades."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from judgekit.api import gathering, loading, pages, trend
from judgekit.api.calibrate import calibration_result
from judgekit.api.labels import labels_for, labels_of
from judgekit.api.own_headers import check_columns
from judgekit.api.pages import Evidence
from judgekit.api.rank import rank_result
from judgekit.api.running import left_incomplete
from judgekit.api.scores import scores_result
from judgekit.api.stored import stored_result
from judgekit.api.winrate_result import win_rate_result
from judgekit.errors import InputError
from judgekit.formats import files
from judgekit.formats.run_folder import RunFolder
from judgekit.jobs.calibrate import CalibrateJob
from judgekit.jobs.rank import RankJob
from judgekit.jobs.report import ReportJob
from judgekit.jobs.scores import ScoreOptions
from judgekit.jobs.winrate import WinRateOptions
from judgekit.records.base import validate
from judgekit.records.tables import models_in
from judgekit.reporting.page import Page
from judgekit.results.base import Result
from judgekit.results.calibration import CalibrationResult
from judgekit.results.sharing import ReportResult
from judgekit.results.winrate import WinRateResult

_RECOMPUTING = {"baseline", "rater", "combine", "length_unit"}
"""With any of these, a run is read as plain votes or grades, and its own result is set aside."""
_RELABELLING = {"human", "annotator", "ties"}


def report(sources: Any, *, out: Any, **options: Any) -> ReportResult:
    """Write a page about run folders, votes or grades. `options` are ReportJob's other fields."""
    return execute(validate(ReportJob, {"sources": sources, "out": out, **options}))


def execute(job: ReportJob) -> ReportResult:
    check_columns(job)
    if job.out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{job.out}: a report's name must end in .html.")
    page, runs = Page(), [run for source in job.sources if (run := RunFolder.at(source))]
    page.settings = {str(run.path): run.manifest() for run in runs} | {"This report": job.model_dump(mode="json")}
    is_stored = len(runs) == len(job.sources) and not job.model_fields_set & _RECOMPUTING
    _check_options(job, runs, is_stored)
    if is_stored:
        if len(runs) > 1:
            runs = trend.in_order(runs, job.trend_by)
            page.add("Trend", trend.trend_result(runs, by_date=job.trend_by == "date"), leads=True)
        _of_run(page, runs[-1], job.model_copy(update={"sources": [runs[-1].path]}))
    elif gathering.are_grades(job):
        grades = loading.one_rater(gathering.grades_of(job, page.warnings), jury=False)
        options, early = ScoreOptions(baseline=job.baseline), loading.stopped_early(job.sources)
        result = scores_result(grades, options, {}, [], stopped_early=early)
        pages.fill(page, result, Evidence(grades=grades, baseline=job.baseline))
    else:
        _of_votes(page, loading.with_runs_rule(job, job.sources))
    files.write_text(job.out, page.render())
    return ReportResult(conclusions=[each.text for each in page.findings], out=str(job.out), warnings=page.warnings)


def _check_options(job: ReportJob, runs: list[RunFolder], is_stored: bool) -> None:
    relabels = bool(job.model_fields_set & _RELABELLING)
    if (relabels or not is_stored) and any(run.manifest().get("held_out_of") for run in runs):
        raise InputError("New figures on a held-out half are another look at it, so take them with `calibrate`.")
    if relabels and gathering.are_grades(job):
        raise InputError("A report on grades shows no labels. Check them against people's with `calibrate`.")


def _of_run(page: Page, run: RunFolder, job: ReportJob) -> None:
    """The run's own result, with whatever labels have been collected since."""
    main, manifest, others = stored_result(run), run.manifest(), list[Result]()
    evidence = Evidence(answers=loading.run_answers(run), failures=run.read_failures())
    own, relabels = manifest["job"], job.model_fields_set & _RELABELLING or run.labels in run.label_files()
    job = job.model_copy(update={name: own[name] for name in {"combine", "ties"} & own.keys() - job.model_fields_set})
    evidence.baseline, evidence.combine = manifest.get("baseline"), job.combine
    if not run.votes.is_file():
        evidence.grades = gathering.grades_of(job, page.warnings) if run.grades.is_file() else None
    else:
        votes = evidence.votes = gathering.votes_of(job, page.warnings, probes=True)
        evidence.jury = loading.jury_of([run.path], votes)
        labels = evidence.labels = _labels(job, votes, page.warnings)
        if labels is not None and isinstance(main, WinRateResult):
            rules = {name: own[name] for name in ("target_width", "fail_under", "margin", "gate_on", "max_failed")}
            options = WinRateOptions(combine=job.combine, ties=job.ties, jury=evidence.jury, **rules)
            fresh = win_rate_result(votes, [main.baseline], labels, options, [], stopped_early=main.stop_early)
            main = left_incomplete(_corrected(main, fresh, regate=options.gate_on == "corrected"), main.incomplete)
            others.append(_calibration(votes, labels, job))
        elif labels is not None and relabels and isinstance(main, CalibrationResult) and not manifest["held_out_of"]:
            rules = {name: own[name] for name in ("tolerance", "epsilon", "fail_under")}
            again = _calibration(votes, labels, job, **rules).model_copy(update={"usage": main.usage})
            main = left_incomplete(again, main.incomplete)
    pages.fill(page, main, evidence, *others)


def _corrected(stored: WinRateResult, fresh: WinRateResult, *, regate: bool) -> WinRateResult:
    """The stored rates stay, since they may rest on an anchor that is no longer at hand."""
    found = {model.model: model for model in fresh.models}
    fields = ("corrected_win_rate", "correction")
    models = [m.model_copy(update={name: getattr(found[m.model], name) for name in fields}) for m in stored.models]
    warnings = [note for note in stored.warnings if "corrected" not in note]
    warnings += [note for note in fresh.warnings if "corrected" in note]
    gate = fresh.gate if regate else stored.gate
    return stored.model_copy(update={"models": models, "judges": fresh.judges, "gate": gate, "warnings": warnings})


def _of_votes(page: Page, job: ReportJob) -> None:
    votes = gathering.votes_of(job, page.warnings)
    jury = loading.jury_of(job.sources, votes)
    votes = votes if jury else loading.one_rater(votes, jury=False)
    labels, results, baseline = _labels(job, votes, page.warnings), list[Result](), job.baseline
    models = len(models_in(votes))
    with suppress(*[InputError] * (baseline is None)):  # votes among many models have none
        baseline = loading.find_baselines(votes, [baseline] if baseline else [], job.sources)[0]
    if baseline:
        options = WinRateOptions(combine=job.combine, ties=job.ties, jury=jury)
        early = loading.stopped_early(job.sources)
        results.append(win_rate_result(votes, [baseline], labels, options, [], stopped_early=early))
    if models > 2 or not baseline:
        results.append(rank_result(votes, RankJob(votes=[Path()], combine=job.combine), []))
    if labels is not None:
        results.append(_calibration(votes, labels, job))
    evidence = Evidence(votes, labels=labels, baseline=baseline, combine=job.combine, jury=jury)
    pages.fill(page, results[0], evidence, *results[1:])


def _checking(job: ReportJob, **rules: Any) -> CalibrateJob:
    return CalibrateJob(**{name: getattr(job, name) for name in _SHARED}, votes=job.sources, **rules)


_SHARED = ("human", "annotator", "ties", "combine", "columns", "winners", "keep_reasoning")


def _labels(job: ReportJob, votes: pl.DataFrame, warnings: list[str]) -> pl.DataFrame | None:
    try:
        given = labels_of(_checking(job), warnings)
        return None if given is None else labels_for(given, votes, warnings)
    except InputError as error:
        if job.human is not None:
            raise
        warnings.append(f"The run's labels are not used. {error}")
        return None


def _calibration(votes: pl.DataFrame, labels: pl.DataFrame, job: ReportJob, **rules: Any) -> Result:
    return calibration_result(votes, labels, _checking(job, **rules), [])
