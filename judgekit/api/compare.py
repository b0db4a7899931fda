"""`compare`: judge candidates against a baseline."""

from typing import Any

import polars as pl

from judgekit.api import anchors, loading
from judgekit.api.running import blocking, finished, open_engine, too_many_failed
from judgekit.api.winrate_result import check_names, win_rate_result
from judgekit.errors import IncompleteError, InputError, some
from judgekit.formats import files
from judgekit.formats.answers import AnswerReader, notes_on
from judgekit.formats.run_folder import RunFolder
from judgekit.formats.votes import vote_rows
from judgekit.judging.pairs import pair_up
from judgekit.judging.pairwise import PairwiseJudge
from judgekit.records.answers import AnswerSet
from judgekit.records.base import validate
from judgekit.records.jobs import CompareJob
from judgekit.report.page import render_page
from judgekit.report.winrate import WinRateResult
from judgekit.stats.comparisons import against, combine_orders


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
    warnings: list[str] = []
    run = RunFolder(job.out)
    run.check_free([*job.candidates, job.baseline, job.prompts])
    judge = PairwiseJudge(job.judges[0])
    answers, candidates, baseline = _read(job, warnings)
    pairs, unpaired = pair_up(answers, candidates, baseline, allow_missing=job.allow_missing, warnings=warnings)
    warnings += notes_on(answers, [*candidates, baseline], job) + judge.notes(pairs)

    # Whatever could be refused later is tried now, before any call.
    planned = judge.planned(pairs)
    check_names(set(candidates), [baseline], job.versus)
    if job.anchor:
        anchors.load(job, against(combine_orders(planned), [baseline]))
    labels = None
    if job.human is not None:
        given = loading.read_labels(job.human, job, warnings)
        labels = loading.labels_for(given, loading.with_prompts(planned, answers.prompts), warnings)

    async with open_engine(job, job.out) as engine:
        judged = await judge.run(engine, pairs)
    votes = pl.concat([judged.votes, judge.skipped(unpaired)])
    options = job.model_copy(update={"save_anchor": None}) if engine.stopped or votes["p_a"].is_null().all() else job
    result = win_rate_result(votes, [baseline], labels, options, warnings + engine.warnings)
    example = judged.failures[0].detail if judged.failures else None
    reasoning = {model: sum(answer.had_reasoning for answer in answers.of(model)) for model in answers.by_model}
    result = result.model_copy(
        update={
            "usage": engine.usage,
            "reasoning_removed": {} if job.keep_reasoning else reasoning,
            "incomplete": engine.stopped
            or too_many_failed({model.model: model.counts for model in result.models}, job.max_failed, example),
        }
    )
    if engine.stopped and run.manifest_file.exists() and not any(usage.calls or usage.reused for usage in engine.usage):
        raise IncompleteError(engine.stopped, result)  # a mistyped model name must not wipe the earlier run
    result = result.model_copy(update={"out": str(job.out)})
    run.write_answers(answers)
    files.write_jsonl(run.votes, vote_rows(votes))
    run.write_failures(judged.failures)
    if labels is not None and RunFolder.at(job.human) is None:
        files.write_jsonl(
            run.imported_labels,
            vote_rows(
                loading.with_answers(labels, answers).with_columns(prompt=None, response_a=None, response_b=None)
            ),
        )
    files.write_text(run.summary, result.model_dump_json(indent=2) + "\n")
    files.write_text(run.report, render_page(result))
    run.write_manifest(
        "compare", {"job": job.model_dump(mode="json"), "baseline": baseline, "judges": [judge.settings()]}
    )
    return finished(result)


def _read(job: CompareJob, warnings: list[str]) -> tuple[AnswerSet, list[str], str]:
    reader = AnswerReader(job, warnings)
    roles = ["baseline", *["candidate"] * len(job.candidates)]
    (baseline, *others), *candidates = reader.read([job.baseline, *job.candidates], roles)
    if others:
        raise InputError(f"The baseline must be one model, but its file names {some([baseline, *others])}.")
    return reader.answers, [model for models in candidates for model in models], baseline
