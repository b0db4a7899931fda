"""`compare`: judge candidates against a baseline."""

from typing import Any

import polars as pl

from judgekit.api import anchors, loading
from judgekit.api.running import blocking, too_many_failed
from judgekit.api.runs import Run, open_run
from judgekit.api.winrate_result import check_names, judged_comparisons, win_rate_result
from judgekit.errors import InputError, some
from judgekit.formats.answers import AnswerReader, notes_on
from judgekit.formats.run_folder import RunFolder
from judgekit.judging.pairs import Pair, pair_up
from judgekit.records.answers import AnswerSet
from judgekit.records.base import validate
from judgekit.records.jobs import CompareJob
from judgekit.report.winrate import WinRateResult
from judgekit.stats.comparisons import against


async def compare_async(candidates: Any, *, baseline: Any, judge: Any, out: Any, **options: Any) -> WinRateResult:
    """Judge each candidate's answers against the baseline's, in both orders.

    Answers are paths, lists of records or data frames. `judge` is a spec such as "openai:MODEL", a Judge or a
    callable. `options` are CompareJob's other fields. Raises IncompleteError, which holds the partial result,
    if the run stops early or too many judgments fail.
    """
    return await execute(
        validate(CompareJob, {"candidates": candidates, "baseline": baseline, "judge": judge, "out": out, **options})
    )


compare = blocking(compare_async)


async def execute(job: CompareJob) -> WinRateResult:
    run = open_run("compare", job, job.out, [*job.candidates, job.baseline, job.prompts])
    warnings = run.warnings
    run.answers, candidates, baseline = _read(job, warnings)
    pairs, unpaired = pair_up(run.answers, candidates, baseline, allow_missing=job.allow_missing, warnings=warnings)
    warnings += notes_on(run.answers, [*candidates, baseline], job)
    if len(run.judges) > 1:
        job = job.model_copy(update={"jury": job.jury or "vote"})
    check_names(set(candidates), [baseline], job.versus)
    labels = _check_plan(job, run, pairs, baseline)

    await run.judge(pairs)
    run.votes = pl.concat([run.votes, *(judge.skipped(unpaired) for judge in run.judges)])
    if run.stopped or run.votes["p_a"].is_null().all():
        job = job.model_copy(update={"save_anchor": None})
    votes = run.votes if labels is None else loading.with_answers(run.votes, run.answers)
    result = win_rate_result(votes, [baseline], labels, job, warnings)
    if not job.keep_reasoning:
        reasoning = {model: sum(a.had_reasoning for a in run.answers.of(model)) for model in run.answers.by_model}
        result = result.model_copy(update={"reasoning_removed": reasoning})
    failed = too_many_failed({model.model: model.counts for model in result.models}, job.max_failed)
    return run.finish(result, failed, baseline=baseline)


def _check_plan(job: CompareJob, run: Run, pairs: list[Pair], baseline: str) -> pl.DataFrame | None:
    """Whatever could be refused after judging is tried now, before any call. Returns the matched labels."""
    if job.anchor is None and job.human is None:
        return None
    planned = pl.concat(judge.planned(pairs) for judge in run.judges)
    anchors.load(job, against(judged_comparisons(planned, job), [baseline]))
    if job.human is None:
        return None
    given = loading.read_labels(job.human, job, run.warnings, job.annotator)
    labels = loading.labels_for(given, loading.with_prompts(planned, run.answers.prompts), run.warnings)
    run.labels = None if RunFolder.at(job.human) and job.human.resolve() == job.out.resolve() else labels
    return labels


def _read(job: CompareJob, warnings: list[str]) -> tuple[AnswerSet, list[str], str]:
    reader = AnswerReader(job, warnings)
    roles = ["baseline", *["candidate"] * len(job.candidates)]
    (baseline, *others), *candidates = reader.read([job.baseline, *job.candidates], roles)
    if others:
        raise InputError(f"The baseline must be one model, but its file names {some([baseline, *others])}.")
    return reader.answers, [model for models in candidates for model in models], baseline
