"""`drift`: has a run's judge changed since?"""

import time
from dataclasses import replace
from pathlib import Path

import polars as pl

from judgekit.calibration.drift import drift as measure_drift
from judgekit.errors import IncompleteError, InputError
from judgekit.evidence.evidence import Evidence
from judgekit.evidence.votes import load_votes
from judgekit.formats import files, json_rows
from judgekit.gates.drift import drift_gate
from judgekit.jobs.drift import DriftJob
from judgekit.jobs.reading import Choosing
from judgekit.judging.comparer import Comparer
from judgekit.judging.pairs import Pair, answers_of, pairs_named, sample_prompts
from judgekit.records.base import validate
from judgekit.records.models import Judge, ModelSettings
from judgekit.records.raters import RaterSettings
from judgekit.records.tables import PAIR
from judgekit.results.drift import DriftResult
from judgekit.runs.folder import RunFolder
from judgekit.stats.clusters import with_clusters_of
from judgekit.stats.comparisons import SCORED, combine_orders, count_outcomes
from judgekit.workflow.judging import Judgments
from judgekit.workflow.run import start_run


async def execute(job: DriftJob) -> DriftResult:
    warnings: list[str] = []
    folder = RunFolder.open(job.run)
    manifest = folder.manifest
    if manifest.command not in ("compare", "calibrate") or folder.grades.is_file():
        raise InputError(
            f"drift needs a run of compare or calibrate that showed the judge pairs, and {job.run} isn't one."
        )
    judges, judged = _judges(job, manifest.judges), Judgments()
    earlier = load_votes([job.run], Choosing(), warnings)
    pairs = _pairs(job, folder, earlier)
    answers = answers_of(pairs)

    async with start_run("drift", job, job.out, [], warnings) as run:
        pending = job.out / "pending.json" if job.out else None
        number = _number_of_this_check(pending, saves=not job.dry_run)
        for judge, before in zip(judges, manifest.judges, strict=True):
            judge.ask_again_as(before, number)
        async with run.engine(judges, answers) as engine:
            await judged.add(engine, judges, pairs)

        found, counts, lost_shares = [], {}, {}
        for judge, before, usage in zip(judges, manifest.judges, run.usage, strict=True):
            then, now = earlier.votes.filter(rater=before.rater), judged.votes.filter(rater=judge.rater)
            if not then.height:
                raise InputError(f"{job.run} has no votes from {before.rater}. Run its job again to restore them.")
            served = {"served_before": manifest.served.get(before.rater, []), "served_now": usage.served}
            found.append(measure_drift(then, now, manifest.baseline, job.tolerance).model_copy(update=served))
            counts[judge.rater] = count_outcomes(combine_orders(now))
            failed_then = count_outcomes(combine_orders(then)).failed_share
            failed_now = combine_orders(now).group_by(PAIR).agg(failed=(~SCORED).any())["failed"].to_numpy().mean()
            lost_shares[before.rater] = 1 - (1 - failed_then) * (1 - failed_now)
        result = DriftResult(
            changed=any(each.changed for each in found),
            judges=found,
            gate=drift_gate(found, lost_shares, earlier, job.tolerance) if job.fail_on_change else None,
            warnings=warnings,
        )
        votes = with_clusters_of(judged.votes, earlier.votes)
        baselines = [manifest.baseline] if manifest.baseline else []
        evidence = Evidence(votes=votes, answers=answers, failures=judged.failures, baselines=baselines)
        # The number stays until the folder is written, so that a failed write doesn't cost the calls again.
        spent = None if run.stopped else pending
        try:
            result = run.finish(result, evidence, counts, job.max_failed)
        except IncompleteError:  # raised after writing
            _remove(spent)
            raise
        _remove(spent)
        return result


def _remove(pending: Path | None) -> None:
    if pending:
        pending.unlink(missing_ok=True)


def _number_of_this_check(pending: Path | None, *, saves: bool) -> int:
    """An unfinished check resumes under the same number. A finished one leaves none, so the next asks afresh."""
    if pending and pending.exists():
        return int(json_rows.read_document(pending))
    number = time.time_ns()
    if pending and saves:
        files.write_text(pending, str(number))
    return number


def _judges(job: DriftJob, earlier: list[RaterSettings]) -> list[Comparer]:
    """The run's judges, with whatever this job sets in place of their own settings."""
    if job.judge and len(job.judge) != len(earlier):
        raise InputError(f"The run had {len(earlier)} judges; give as many, in the same order, or none.")
    judges = []
    for place, before in enumerate(earlier):
        settings = (before.judge or {}) | {"template": None}
        for source in (job, *job.judge[place : place + 1]):
            given = source.model_fields_set & {"model", *ModelSettings.model_fields}
            settings |= {name: getattr(source, name) for name in given}
        judges.append(Comparer.for_a_job(validate(Judge, settings, str(job.run))))
    return judges


def _pairs(job: DriftJob, folder: RunFolder, earlier: Evidence) -> list[Pair]:
    judged = earlier.by_rater.filter(SCORED, identical=False)
    chosen = sample_prompts(judged["prompt_id"], job.size, job.seed)
    if len(chosen) < 2:
        raise InputError(f"{job.run} has verdicts on fewer than two prompts, so there is nothing to compare with.")
    names = judged.filter(pl.col("prompt_id").is_in(chosen)).select(PAIR).unique(maintain_order=True).rows()
    pairs = pairs_named(folder.answers, names)
    if len(pairs) < len(names):
        raise InputError(f"{folder.responses} lacks answers that were judged. Run its job again to restore them.")
    return [replace(pair, repeat=repeat) for pair in pairs for repeat in range(2)]
