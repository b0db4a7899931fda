"""`compare`: judge candidates against a baseline."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from judgekit.api import anchors, loading
from judgekit.api.labels import labels_for, read_labels
from judgekit.api.own_headers import check_columns
from judgekit.api.running import announce, blocking, too_many_failed
from judgekit.api.runs import Run
from judgekit.api.winrate_result import check_names, judged_comparisons, win_rate_result
from judgekit.errors import InputError, some
from judgekit.formats.answers import AnswerReader, notes_on
from judgekit.formats.rubrics import load_rubric
from judgekit.formats.run_folder import RunFolder
from judgekit.gates.checks import check, decide
from judgekit.jobs.compare import CompareJob
from judgekit.judging.by_items import ItemJudge, tasks_of
from judgekit.judging.grading import Grader
from judgekit.judging.pairs import Pair, pair_up
from judgekit.judging.pairwise import PairwiseJudge
from judgekit.judging.voter import Voter
from judgekit.records.answers import AnswerSet
from judgekit.records.base import validate
from judgekit.results.winrate import WinRateResult
from judgekit.stats.comparisons import SCORED, against
from judgekit.stats.forecast import USUAL_SPREAD, outlook
from judgekit.stats.sequential import anytime_mean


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
    check_columns(job)
    run = Run.open("compare", job, job.out, [*job.candidates, job.baseline, job.prompts, job.checklist])
    judges, warnings = _judges(job), run.warnings
    run.answers, candidates, baseline = _read(job, warnings)
    run.use_checklist_file(job)
    run.set_judges(judges)
    pairs, unpaired = pair_up(run.answers, candidates, baseline, allow_missing=job.allow_missing, warnings=warnings)
    warnings += notes_on(run.answers, [*candidates, baseline], job)
    if all(pair.identical for pair in pairs):
        warnings.append("Every answer is the same as the baseline's, so nothing is judged. Are these the right files?")
    if len(judges) > 1:
        job = job.model_copy(update={"jury": job.jury or "vote"})
    check_names(set(candidates), [baseline], job.versus)
    labels = _check_plan(job, run, judges, pairs, baseline)
    prompts = len({pair.a.prompt_id for pair in pairs})
    expected = (
        None if job.threshold is None else outlook(prompts, 0.5 - job.threshold, USUAL_SPREAD, anytime=job.stop_early)
    )
    announce(expected)

    def is_settled(rest: Sequence[Pair]) -> bool:
        rows = against(judged_comparisons(run.votes, job), [baseline]).filter(SCORED)
        rates = (anytime_mean(rows.filter(model_a=name), pl.col("score")) for name in candidates)
        return decide(check("", "", rate, job.threshold or 0) for rate in rates).outcome != "inconclusive"

    async with run.engine() as engine:
        await run.write_checklists(engine)
        if run.writes_checklists:
            pairs = [replace(pair, prompt=run.answers.prompts[pair.a.key]) for pair in pairs]
        warnings += dict.fromkeys(note for judge in judges for note in judge.notes(pairs))
        rest = await run.work(
            engine, judges, pairs, lambda pair: pair.a.prompt_id, is_settled if job.stop_early else None
        )
    run.votes = pl.concat(
        [run.votes, *(judge.planned(rest) for judge in judges), *(judge.skipped(unpaired) for judge in judges)]
    )
    if run.stopped or run.votes["p_a"].is_null().all():
        job = job.model_copy(update={"save_anchor": None})
    votes = run.votes if labels is None else loading.with_answers(run.votes, run.answers)
    result = win_rate_result(votes, [baseline], labels, job, warnings, stopped_early=job.stop_early)
    reasoning = {model: sum(answer.had_reasoning for answer in run.answers.of(model)) for model in run.answers.by_model}
    gate = result.gate and result.gate.model_copy(update={"outlook": expected})
    result = result.model_copy(update={"reasoning_removed": {} if job.keep_reasoning else reasoning, "gate": gate})
    failed = too_many_failed({model.model: model.counts for model in result.models}, job.max_failed)
    return run.finish(result, failed, baseline=baseline)


def _judges(job: CompareJob) -> list[Voter]:
    rubric = load_rubric(job.rubric)
    return [
        ItemJudge(Grader(judge, rubric, scale=False)) if job.by_items else PairwiseJudge(judge) for judge in job.judges
    ]


def _check_plan(
    job: CompareJob, run: Run, judges: list[Voter], pairs: list[Pair], baseline: str
) -> pl.DataFrame | None:
    """Whatever could be refused after judging is tried now, before any call. Returns the matched labels."""
    if isinstance(judges[0], ItemJudge):
        judges[0].grader.check(tasks_of(pairs), checklists_to_come=run.writes_checklists)
    anchors.check_free(job)
    if job.anchor is None and job.human is None:
        return None
    planned = pl.concat(judge.planned(pairs) for judge in judges)
    anchors.load(job, against(judged_comparisons(planned, job), [baseline]))
    if job.human is None:
        return None
    given = read_labels(job.human, job, run.warnings, job.annotator)
    labels = labels_for(given, loading.with_prompts(planned, run.answers.prompts), run.warnings)
    run.labels = None if RunFolder.at(job.human) and job.human.resolve() == job.out.resolve() else labels
    return labels


def _read(job: CompareJob, warnings: list[str]) -> tuple[AnswerSet, list[str], str]:
    reader = AnswerReader(job, warnings)
    roles = ["baseline", *["candidate"] * len(job.candidates)]
    (baseline, *others), *candidates = reader.read([job.baseline, *job.candidates], roles)
    if others:
        raise InputError(f"The baseline must be one model, but its file names {some([baseline, *others])}.")
    return reader.answers, [model for models in candidates for model in models], baseline
