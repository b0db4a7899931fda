"""`scores`: mean scores from grades, and their gate."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from judgekit.api import loading
from judgekit.api.grades import load_grades, read_exclusions
from judgekit.api.own_headers import check_columns
from judgekit.api.running import finished, mind_failures
from judgekit.errors import InputError, count, some
from judgekit.gates.checks import check, decide, unsettled
from judgekit.jobs.scores import ScoreOptions, ScoresJob
from judgekit.measures import attempts
from judgekit.records.base import suggest, validate
from judgekit.records.grades import TOP_MARK
from judgekit.records.tables import ANSWER
from judgekit.records.votes import SKIPPED
from judgekit.results.gate import MUST_PASS, Check
from judgekit.results.scores import ModelScore, ScoresResult
from judgekit.stats.comparisons import SCORED, count_outcomes
from judgekit.stats.grades import IS_ITEM, answer_scores, score_bounds
from judgekit.stats.scores import Scorer

_TOO_EASY = 0.95


def scores(grades: Any, **options: Any) -> ScoresResult:
    """Mean scores from run folders, files, records or data frames. `options` are ScoresJob's other fields."""
    return execute(validate(ScoresJob, {"grades": grades, **options}))


def execute(job: ScoresJob) -> ScoresResult:
    check_columns(job)
    warnings: list[str] = []
    grades = loading.one_rater(loading.select_raters(load_grades(job.grades, job, warnings), job.rater), jury=False)
    if job.scale:
        if (grades["scale"] != TOP_MARK).any():
            raise InputError(f"--scale is for marks from 1 to {TOP_MARK}, and these grades name another scale.")
        if not grades["score"].drop_nulls().is_between(1, TOP_MARK).all():
            raise InputError(f"--scale is for marks from 1 to {TOP_MARK}, and some of these scores are outside that.")
        grades = grades.with_columns(scale=pl.lit(TOP_MARK, pl.Int64))
    excluded = read_exclusions(job.exclude, job, warnings)
    warnings += unknown_exclusions(excluded, set(grades["prompt_id"]))
    result = scores_result(grades, job, excluded, warnings, stopped_early=loading.stopped_early(job.grades))
    return finished(mind_failures(result, {model.model: model.counts for model in result.models}, job), job)


def unknown_exclusions(excluded: dict[str, str], prompt_ids: set[str]) -> list[str]:
    if prompt_ids <= excluded.keys():
        raise InputError("--exclude leaves no prompt.")
    unknown = sorted(excluded.keys() - prompt_ids)
    return [f"These excluded ids are not among the prompts: {some(unknown)}."] * bool(unknown)


def check_options(grades: pl.DataFrame, job: ScoreOptions) -> None:
    """Names and thresholds that don't fit these grades."""
    models, items = set(grades["model"]), set(grades["item"].drop_nulls())
    if job.baseline is not None and (job.baseline not in models or len(models) < 2):
        raise InputError(
            f'--baseline must name one of at least two models, and is "{job.baseline}".'
            f"{suggest(job.baseline, models - {job.baseline})} There are: {some(sorted(models), 20)}."
        )
    if job.do_nothing is not None and job.do_nothing not in models:
        raise InputError(
            f'--do-nothing: no system is called "{job.do_nothing}". There are: {some(sorted(models), 20)}.'
        )
    for name in set(job.must_pass) - items:
        raise InputError(f'--must-pass: there is no item "{name}".{suggest(name, items)}')
    if 0 < grades["scale"].count() < grades.height or grades["scale"].n_unique() > 1:
        raise InputError("These grades are on different scales, so they can't be averaged together.")
    if 0 < grades["stratum"].count() < grades.height:
        raise InputError('Only some of these grades have a "stratum". Give one to all of them, or to none.')
    varies = pl.any_horizontal(pl.col("question", "weight").drop_nulls().n_unique() > 1)
    asked = (
        grades.filter(IS_ITEM).group_by("prompt_id", "turn", "rater", "item", maintain_order=True).agg(varies=varies)
    )
    if (unlike := asked.filter("varies")).height:
        raise InputError(
            f"The answers to id {some(unlike['prompt_id'].unique(maintain_order=True))} were graded on different "
            "questions or weights, so their scores can't be compared. Grade them all with one --checklist file."
        )
    bounds = score_bounds(grades, answer_scores(grades))
    if (job.must_pass or grades["must_pass"].any()) and not (bounds and bounds[1] == 1):
        raise InputError("A must-pass item needs a yes or no, or a score from 0 to 1, and these grades are marks.")
    if (job.pass_at or job.chance or job.do_nothing) and not (bounds and bounds[1] == 1):
        raise InputError("--pass-at, --chance and --do-nothing need scores from 0 to 1, of which 1 is a success.")
    if bounds:
        low, high = max(bounds[0], 0), bounds[1]
        units = f"Scores run from {low:g} to {high:g}" + " (5 points are 0.05)" * (high == 1)
        if job.fail_under is not None and not low < job.fail_under <= high:
            outcome = "fail" if job.fail_under > high else "pass"
            raise InputError(f"{units}, so --fail-under {job.fail_under:g} would {outcome} anything.")
        if job.margin is not None and job.margin >= high - low:
            raise InputError(f"{units}, so --margin {job.margin:g} would pass anything.")
    elif job.fail_under is not None and 0 < job.fail_under < 1 and _look_like_marks(grades["score"].drop_nulls()):
        raise InputError(
            f"Most scores are 2 or more, so --fail-under {job.fail_under:g} would pass nearly anything. Give the line "
            "in the scores' own units, such as 80 of 100."
        )


def _look_like_marks(scores: pl.Series) -> bool:
    return bool((scores >= 0).all() and 2 * (scores >= 2).sum() > len(scores))


def scores_result(
    grades: pl.DataFrame,
    job: ScoreOptions,
    excluded: dict[str, str],
    warnings: list[str],
    *,
    stopped_early: bool = False,
) -> ScoresResult:
    strata = set(grades["stratum"])
    grades = grades.filter(~pl.col("prompt_id").is_in(list(excluded)))
    if emptied := strata - set(grades["stratum"]) - {None}:
        raise InputError(f"--exclude leaves no prompt in {some(sorted(emptied))}, which the balanced score needs.")
    check_options(grades, job)
    grades = grades.with_columns(pl.col("must_pass") | pl.col("item").is_in(job.must_pass).fill_null(False))
    scorer = Scorer(grades, job.baseline, anytime=stopped_early)
    models, answers = scorer.models(), scorer.answers
    warnings = [*warnings]
    if job.chance is not None:
        models = [model.model_copy(update={"chance": job.chance}) for model in models]
    if not stopped_early:  # after which no other interval holds
        models = attempts.with_costs(models, answers)
        if job.pass_at:
            models = [attempts.with_pass_rates(model, scorer, job.pass_at, warnings) for model in models]
    if unearned := attempts.passed_by(job.do_nothing, answers) if job.do_nothing else []:
        warnings.append(
            f"{job.do_nothing} passes {count(len(unearned), 'task')} by doing nothing: {some(unearned)}. Mend their "
            "checks, or list them in a file for --exclude."
        )
    checks = [
        each
        for model in models
        if model.model not in (job.baseline, job.do_nothing)
        for each in _checks(model, scorer, job)
    ]
    failed_by_all = _failed_by_all(scorer)
    failed = answers.filter(pl.col("failure") != SKIPPED)["failure"]
    return ScoresResult(
        models=models,
        baseline=job.baseline,
        rater=some(sorted(grades["rater"].unique()), 3),
        counts=count_outcomes(answers),
        failure_reasons=dict(failed.value_counts().sort("count", "failure", descending=True).rows()),
        bounds=scorer.bounds,
        failed_by_all=failed_by_all,
        passed_by_nothing=unearned,
        pass_at=job.pass_at,
        excluded=excluded,
        stop_early=stopped_early,
        gate=decide(checks) if checks else None,
        warnings=[*warnings, *_notes(models, scorer, failed_by_all)],
    )


def _checks(model: ModelScore, scorer: Scorer, job: ScoreOptions) -> Iterator[Check]:
    name, reasons = model.model, model.null_reasons
    # In a balanced rubric each side must hold up alone, or refusing everything could trade one for the other.
    parts = [part for part in model.categories if part.category in scorer.strata]
    if job.fail_under is not None:
        yield check(name, "score", model.score, job.fail_under, reasons.get("score", ""))
        yield from (check(name, f"score on {part.category}", part.score, job.fail_under) for part in parts)
    if job.margin is not None:
        yield check(name, "difference", model.difference, -job.margin or 0.0, reasons.get("difference", ""))
        yield from (
            check(name, f"difference on {part.category}", part.difference, -job.margin or 0.0) for part in parts
        )
    own = scorer.answers.filter(model=name)
    unanswered = scorer.answers.join(own, on=["prompt_id", "turn"], how="anti").n_unique(["prompt_id", "turn"])
    required = scorer.items.filter("must_pass", model=name)
    if scorer.items["must_pass"].any():
        missed = (
            required.filter(pl.col("score") <= 0.5).select(pl.format("{} on id {}", "item", "prompt_id")).to_series()
        )
        # An item that has a row is counted by it, whatever the reason that it has no score.
        absent = own.filter(failure="missing_item").join(required.filter(~SCORED), on=ANSWER, how="anti").height
        unknown = required.filter(~SCORED).height + absent + unanswered or int(not required.height)
        reason = (
            f"{len(missed):,} not passed: {some(missed, 5)}"
            if len(missed)
            else f"{unknown:,} have no verdict"
            if unknown
            else None
        )
        outcome = "regressed" if len(missed) else "inconclusive" if unknown else "passed"
        yield Check.model_validate(
            {
                "model": name,
                "figure": MUST_PASS,
                "threshold": None,
                "estimate": None,
                "outcome": outcome,
                "reason": reason,
            }
        )
    if (job.fail_under is not None or job.margin is not None) and (reason := _gaps(model, unanswered, scorer, job)):
        yield unsettled(name, "answers", reason)


def _gaps(model: ModelScore, unanswered: int, scorer: Scorer, job: ScoreOptions) -> str | None:
    """Why too little was graded for a gate. What is missing may be what the model would have failed."""
    compared = [model.model] if job.margin is None else [model.model, job.baseline]
    skipped = scorer.answers.filter(pl.col("model").is_in(compared), failure=SKIPPED).height
    if skipped and not scorer.anytime:
        return f"the run left {count(skipped, 'answer')} ungraded; finish it, or give the folder of an early stop"
    absent = unanswered / scorer.answers.n_unique(["prompt_id", "turn"])
    if absent and absent + (1 - absent) * model.counts.failed_share > job.max_failed:
        return f"it lacks {count(unanswered, 'answer')} that another model gave; add them, or --exclude their prompts"
    return None


def _failed_by_all(scorer: Scorer) -> list[str]:
    models = scorer.answers["model"].n_unique()
    if scorer.bounds is None or models < 2:
        return []
    low, high = max(scorer.bounds[0], 0), scorer.bounds[1]
    prompts = (
        scorer.answers.filter(SCORED)
        .group_by("prompt_id", maintain_order=True)
        .agg(pl.col("score").max(), pl.col("model").n_unique())
    )
    return prompts.filter(pl.col("score") <= low + 0.12 * (high - low), model=models)["prompt_id"].to_list()


def _notes(models: list[ModelScore], scorer: Scorer, failed_by_all: list[str]) -> Iterator[str]:
    if failed_by_all:
        yield (
            f"Every model fails {count(len(failed_by_all), 'prompt')}: {some(failed_by_all)}. Such prompts are often "
            "broken; read them, and list any that are in a file for --exclude."
        )
    means = [model.score.value for model in models if model.score]
    if scorer.bounds and means and min(means) >= _TOO_EASY * scorer.bounds[1]:
        yield "Every model scores near the top, so this set is too easy to separate models. Add harder prompts."
    said = scorer.grades["score"].drop_nulls()
    if len(said) >= 10 and said.n_unique() == 1:
        yield f"All {len(said):,} verdicts are the same. Check the judge and its template."
    prompts = scorer.answers["prompt_id"].n_unique()
    for model in models:
        if lacking := prompts - scorer.answers.filter(model=model.model)["prompt_id"].n_unique():
            yield (
                f"{model.model} has no answer to {lacking:,} of the {prompts:,} prompts, so only paired differences "
                "compare like with like."
            )
        yield from (f"{model.model}: no {name}, since {reason}." for name, reason in model.null_reasons.items())
