"""`drift`: has a run's judge changed since?"""

import time
from dataclasses import replace
from typing import Any

import polars as pl

from judgekit.api import loading
from judgekit.api.running import blocking, too_many_failed
from judgekit.api.runs import Run
from judgekit.calibration.drift import drift as measure_drift
from judgekit.errors import InputError
from judgekit.formats import files, json_rows
from judgekit.formats.run_folder import RunFolder
from judgekit.formats.votes import read_votes
from judgekit.gates.checks import decide
from judgekit.jobs.drift import DriftJob
from judgekit.jobs.reading import ReadingVotes
from judgekit.judging.pairs import Pair, answers_of, pairs_named, sample_prompts
from judgekit.judging.pairwise import PairwiseJudge
from judgekit.records.base import validate
from judgekit.records.models import Judge, ModelSettings
from judgekit.records.tables import PAIR
from judgekit.results.drift import DriftResult
from judgekit.results.gate import Check
from judgekit.stats.comparisons import SCORED, combine_orders, count_outcomes


async def drift_async(run: Any, *, out: Any, **options: Any) -> DriftResult:
    """Judge a run's pairs afresh, twice, and compare. `options` are DriftJob's other fields."""
    return await execute(validate(DriftJob, {"run": run, "out": out, **options}))


drift = blocking(drift_async)


async def execute(job: DriftJob) -> DriftResult:
    earlier = RunFolder(job.run)
    manifest = earlier.manifest()
    if manifest["command"] not in ("compare", "calibrate") or earlier.grades.is_file():
        raise InputError(
            f"drift needs a run of compare or calibrate that showed the judge pairs, and {job.run} isn't one."
        )
    run, judges = Run.open("drift", job, job.out, []), _judges(job, manifest["judges"])
    votes = read_votes(earlier.votes, ReadingVotes(), run.warnings)
    pairs = _pairs(job, earlier, votes)
    run.answers = answers_of(pairs)

    # An unfinished check resumes under the same number. A finished one leaves none, so the next asks again.
    pending = job.out / "pending.json"
    number = json_rows.read_document(pending) if pending.exists() else time.time_ns()
    if not job.dry_run:
        files.write_text(pending, str(number))
    for judge in judges:
        judge.first_repeat = number
    await run.judge_pairs(judges, pairs)
    if not run.stopped:
        pending.unlink()

    served_before = {use["name"]: use["served"] for use in json_rows.read_document(earlier.summary)["usage"]}
    found, counts = [], {}
    for judge, then, use in zip(judges, manifest["judges"], run.usage, strict=True):
        fresh = run.votes.filter(rater=judge.rater)
        drifted = measure_drift(votes.filter(rater=then["rater"]), fresh, manifest.get("baseline"), job.tolerance)
        found.append(
            drifted.model_copy(update={"served_before": served_before.get(then["rater"], []), "served_now": use.served})
        )
        counts[judge.rater] = count_outcomes(combine_orders(fresh))
    checks = [
        Check(
            model=each.rater,
            figure="drift",
            threshold=None,
            estimate=each.excess,
            outcome="regressed" if each.changed else "passed" if each.status == "unchanged" else "inconclusive",
            more_prompts_needed=each.more_prompts_needed,
            reason=each.status,
        )
        for each in found
    ]
    result = DriftResult(
        changed=any(each.changed for each in found),
        judges=found,
        gate=decide(checks) if job.fail_on_change else None,
        warnings=run.warnings,
    )
    return run.finish(result, too_many_failed(counts, job.max_failed), baseline=manifest.get("baseline"))


def _judges(job: DriftJob, earlier: list[dict[str, Any]]) -> list[PairwiseJudge]:
    """The run's judges, with whatever this job sets in place of their own settings."""
    if job.template or job.model_fields_set & {"verdict", "levels"}:
        raise InputError("drift asks in the run's own words, so it takes no --template, --verdict or --levels.")
    if job.judge and len(job.judge) != len(earlier):
        raise InputError(f"The run had {len(earlier)} judges; give as many, in the same order, or none.")
    judges = []
    for place, then in enumerate(earlier):
        settings = then["judge"] | {"template": None}
        for source in (job, *job.judge[place : place + 1]):
            settings |= {
                name: getattr(source, name) for name in source.model_fields_set & {"model", *ModelSettings.model_fields}
            }
        judges.append(PairwiseJudge(validate(Judge, settings, str(job.run)), then))
    return judges


def _pairs(job: DriftJob, earlier: RunFolder, votes: pl.DataFrame) -> list[Pair]:
    judged = combine_orders(votes).filter(SCORED, identical=False)
    chosen = sample_prompts(judged["prompt_id"], job.size, job.seed)
    if len(chosen) < 2:
        raise InputError(f"{job.run} has verdicts on fewer than two prompts, so there is nothing to compare with.")
    pairs = pairs_named(
        loading.run_answers(earlier), judged.filter(pl.col("prompt_id").is_in(chosen)).select(PAIR).rows()
    )
    return [replace(pair, repeat=repeat) for pair in pairs for repeat in range(2)]
