"""`calibrate`: a judge's agreement with people."""

from pathlib import Path
from typing import Any

import polars as pl

from judgekit.api import grades, loading
from judgekit.api.labels import labels_for, labels_of, read_labels
from judgekit.api.own_headers import check_columns
from judgekit.api.running import blocking, finished, mind_failures, too_many_failed
from judgekit.api.runs import Run
from judgekit.calibration import items
from judgekit.calibration.judge import calibrate_judge, notes_on_copies, paired_agreement
from judgekit.calibration.matching import match_labels
from judgekit.calibration.people import describe_people
from judgekit.errors import InputError
from judgekit.formats.answers import read_prompts
from judgekit.formats.run_folder import RunFolder
from judgekit.formats.split import Split
from judgekit.gates.checks import check, check_judged, decide
from judgekit.jobs.calibrate import CalibrateJob
from judgekit.judging.pairwise import PairwiseJudge
from judgekit.judging.sheet import EXTRAS, sheet_pairs
from judgekit.records.base import validate
from judgekit.records.calls import Usage
from judgekit.records.tables import UNNAMED, models_in
from judgekit.results.calibration import CalibrationResult, JudgeCalibration, People, SplitUse
from judgekit.results.gate import Check
from judgekit.stats.comparisons import combine_orders
from judgekit.stats.jury import jury_comparisons


async def calibrate_async(votes: Any = (), **options: Any) -> CalibrationResult:
    """Check judges against people's labels, given as `human`.

    Pass the judges' votes, or `judge` and `out` to judge the labelled pairs now. `options` are CalibrateJob's fields.
    """
    return await execute(validate(CalibrateJob, {"votes": votes, **options}))


calibrate = blocking(calibrate_async)


async def execute(job: CalibrateJob) -> CalibrationResult:
    check_columns(job)
    if job.judge:
        return await _judge_the_sheet(job)
    warnings: list[str] = []
    job = _held_out_again(loading.with_runs_rule(job, job.votes))
    of_grades = grades.are_grades(job.votes[0], job)
    if of_grades:
        votes, given = grades.load_as_votes(job, warnings)
    else:
        votes, given = loading.load_votes(job, warnings, texts=True), labels_of(job, warnings)
    if given is None:
        raise InputError("Name people's labels with --human, or collect some for a run with `judgekit label RUN`.")
    labels, split = _half(labels_for(given, votes, warnings), job, votes)
    result = calibration_result(votes, labels, job, warnings, split)
    if of_grades:
        judges = [judge.model_copy(update={"ranking": None}) for judge in result.judges]
        result = result.model_copy(update={"of_grades": True, "judges": judges})
    return finished(mind_failures(result, {judge.rater: judge.counts for judge in result.judges}, job), job)


async def _judge_the_sheet(job: CalibrateJob) -> CalibrationResult:
    assert job.out is not None
    run = Run.open("calibrate", job, job.out, [job.human, job.prompts, *job.responses])
    judges = [PairwiseJudge(judge) for judge in job.judges]
    earlier = [loading.load_votes(job, run.warnings, texts=True)] if job.votes else []
    sheet = read_labels(job.human, job, run.warnings, job.annotator, EXTRAS)
    asked = (
        [loading.with_prompts(sheet, read_prompts(job.prompts, job, []))]
        if job.split and job.prompts is not None
        else []
    )
    sheet, split = _half(sheet, job, *asked)
    run.answers, pairs, sheet = sheet_pairs(sheet, job, run.warnings)
    run.labels = match_labels(sheet, judges[0].planned(pairs), run.warnings)
    await run.judge_pairs(judges, pairs)
    earlier = [votes.filter(~pl.col("rater").is_in([judge.rater for judge in run.judges])) for votes in earlier]
    votes = pl.concat([loading.with_answers(run.votes, run.answers), *earlier])
    result = calibration_result(votes, run.labels, job, run.warnings, split, run.usage)
    failed = too_many_failed({judge.rater: judge.counts for judge in result.judges}, job.max_failed)
    return run.finish(result, failed, held_out_of=str(job.split.resolve()) if job.split and job.held_out else None)


def _held_out_again(job: CalibrateJob) -> CalibrateJob:
    """Reading a run of the held-out half is another look at it."""
    for source in job.votes if job.split is None else ():
        if (run := RunFolder.at(source)) and (split := run.manifest().get("held_out_of")):
            if not Path(split).is_file():
                raise InputError(
                    f"{run.path} judged the held-out half of {split}, which is gone. "
                    "Name that file with --split, and add --held-out."
                )
            return job.model_copy(update={"split": Path(split), "held_out": True})
    return job


def _half(labels: pl.DataFrame, job: CalibrateJob, *judged: pl.DataFrame) -> tuple[pl.DataFrame, Split | None]:
    if job.split is None:
        return labels, None
    asked = pl.concat(side.select("prompt_id", "turn", "prompt") for side in (*judged, labels)).drop_nulls()
    texts = asked.sort("turn", maintain_order=True).unique("prompt_id", keep="first").drop("turn")
    split = Split.covering(job.split, set(labels["prompt_id"]), dict(texts.rows()))
    half = labels.filter(pl.col("prompt_id").is_in(split.held_out if job.held_out else split.tuning))
    if not half.height:
        raise InputError(f"That half of {job.split} has none of the labelled prompts.")
    if not (job.dry_run and job.judge):
        split.save(job.split)
    return half, split


def calibration_result(
    votes: pl.DataFrame,
    labels: pl.DataFrame,
    job: CalibrateJob,
    warnings: list[str],
    split: Split | None = None,
    usage: list[Usage] | None = None,
) -> CalibrationResult:
    if (votes["rater_kind"] == "model").any():
        votes = votes.filter(rater_kind="model")
    if both := set(votes["rater"]) & set(labels.filter(rater_kind="model")["rater"]):
        raise InputError(f"{min(both)} gave both the votes and the labels, so it would only agree with itself.")
    people, ties = combine_orders(labels, job.combine), job.ties == "keep"
    comparisons = combine_orders(votes, job.combine)
    by_judge = loading.by_judge(comparisons)
    if not job.judge and (jury := loading.jury_of(job.votes, votes)):
        by_judge |= loading.by_judge(jury_comparisons(comparisons, jury))
    judges = [
        calibrate_judge(own, people, ties=ties, tolerance=job.tolerance, epsilon=job.epsilon)
        for own in by_judge.values()
    ]
    judges.sort(key=lambda judge: -judge.judge_human.value if judge.judge_human else 1)
    costs = {use.name: use.cost for use in usage or ()}
    for place, judge in enumerate(judges):
        behind = (
            paired_agreement(by_judge[judge.rater], by_judge[judges[0].rater], people, ties=ties) if place else None
        )
        shown = [] if job.held_out else judge.disagreements
        judges[place] = judge.model_copy(
            update={"behind_best": behind, "cost": costs.get(judge.rater), "disagreements": shown}
        )

    used = None
    if split and job.split:
        if job.held_out and (seen := [judge.rater for judge in judges if judge.judge_human]):
            split = split.with_looks(seen)
            split.save(job.split)
        used = SplitUse(
            half="held_out" if job.held_out else "tuning",
            prompts=labels["prompt_id"].n_unique(),
            looks=len(split.looks),
        )
    tried = len({look.rater for look in split.looks}) if split and job.held_out else 0
    confirm = "Confirm it" if job.split else "Choose on one half with --split, then confirm"
    is_a_choice = len(judges) > 2 and not job.held_out
    notes = {
        f"{tried} judges or templates have now been tried on the held-out half, so the best of them looks better "
        "there than it is. Label fresh prompts for a clean figure.": tried > 1,
        f"The best of {len(judges)} looks better than it is. {confirm} with --held-out.": is_a_choice,
        "The alternative annotator test rests on fewer than the three annotators that its authors advise.": any(
            judge.alt_test and judge.alt_test.annotators < 3 for judge in judges
        ),
    }
    among, line = describe_people(items.peoples_verdicts(people)), job.fail_under
    unjudged = [each for judge in judges for each in check_judged(judge.rater, judge.counts, job.max_failed)]
    return CalibrationResult(
        judges=judges,
        people=among,
        split=used,
        unnamed=models_in(votes) <= set(UNNAMED),
        gate=None if line is None else decide([*(_check(judge, among, line) for judge in judges), *unjudged]),
        warnings=warnings + notes_on_copies(judges) + [note for note, applies in notes.items() if applies],
    )


def _check(judge: JudgeCalibration, people: People, line: float) -> Check:
    """A coin has no gap from people who agree by chance, so a pass needs both to beat chance."""
    found = check(judge.rater, "gap", judge.gap, line, judge.null_reasons.get("gap", ""))
    for whose, figure in (("the annotators'", people.krippendorff_alpha), ("the judge's", judge.cohen_kappa)):
        if found.outcome == "passed" and not (figure and figure.low > 0):
            return check(judge.rater, "gap", None, line, f"{whose} agreement can't be told from chance")
    return found
