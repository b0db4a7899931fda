"""`rank`: Bradley-Terry ratings from votes."""

from typing import Any

import polars as pl

from judgekit.api.loading import load_votes, with_runs_rule
from judgekit.api.own_headers import check_columns
from judgekit.errors import InputError, count, some
from judgekit.jobs.rank import RankJob
from judgekit.records.base import validate
from judgekit.records.tables import has_one_vote_a_prompt, models_in
from judgekit.records.votes import SKIPPED
from judgekit.results.rank import RankResult
from judgekit.stats import rank as ranking
from judgekit.stats.comparisons import SCORED, as_cast, combine_orders, count_outcomes, games
from judgekit.stats.style import FEATURES, style_gap, with_style_counts

FEWEST_PROMPTS = 30
HUGE_STYLE_EFFECT = 1200
"""In rating points. Having twice as much of a feature then wins ten times to one."""


def rank(votes: Any, **options: Any) -> RankResult:
    """Rate models from run folders, files, records or data frames. `options` are RankJob's other fields."""
    return execute(validate(RankJob, {"votes": votes, **options}))


def execute(job: RankJob) -> RankResult:
    check_columns(job)
    job, warnings = with_runs_rule(job, job.votes), list[str]()
    return rank_result(load_votes(job, warnings, texts=job.control == "style"), job, warnings)


def rank_result(votes: pl.DataFrame, job: RankJob, warnings: list[str]) -> RankResult:
    features = FEATURES[job.control]
    votes, one_a_prompt = with_style_counts(votes) if job.control == "style" else votes, has_one_vote_a_prompt(votes)
    comparisons = as_cast(votes) if one_a_prompt else combine_orders(votes, job.combine)
    comparisons = _skip(comparisons, pl.col("model_a") == pl.col("model_b"), "between a model and itself", warnings)
    if features:
        unmeasured = pl.any_horizontal(style_gap(name).is_null() for name in features)
        if comparisons.select(unmeasured.all()).item():
            needs = "lengths" if job.control == "length" else "text"
            raise InputError(f"--control {job.control} needs the answers' {needs}. Name the answers with --responses.")
        comparisons = _skip(comparisons, unmeasured, f"whose {job.control} is unknown", warnings)
    counts, scored = count_outcomes(comparisons), games(comparisons)
    if not counts.scored:
        raise InputError("No vote between two models was scored, so there is nothing to rank.")
    resamples = job.resamples if job.intervals == "bootstrap" else None
    found = ranking.rank(scored, features, one_a_prompt=one_a_prompt, resamples=resamples, seed=job.seed)

    raters, kinds = votes.select(pl.col("rater", "rater_kind").unique().implode()).row(0)
    judges = votes.filter(rater_kind="model")["rater"].unique().sort() if len(raters) > 1 else raters
    unrated = models_in(comparisons.filter(~SCORED)) - {model.model for model in found.models}
    flagged = [f"{model.model} ({model.flag.replace('_', '-')})" for model in found.models if model.flag]
    thin = [model.model for model in found.models if not model.rating or model.rating.n < FEWEST_PROMPTS]
    huge = [name for name, effect in found.style_effects.items() if abs(effect.value) > HUGE_STYLE_EFFECT]
    notes = {
        f"People's votes are pooled with those of {some(judges)}, so the ratings are neither's. --rater picks.": kinds[
            1:
        ],
        f"The effect of {some(huge)} is huge: it nearly decides the votes alone, so ratings at equal style are an "
        "extrapolation. Check the judge with `judgekit probe`.": huge,
        f"Several judges' votes are pooled: {some(judges)}. --rater picks one.": len(judges) > 1,
        f"{counts.failed:,} of {counts.requested:,} comparisons failed and are left out.": counts.failed,
        f"Not rated, for want of a scored vote: {some(sorted(unrated))}.": unrated,
        f"{some(flagged)}: the record bounds the rating on one side only. One virtual tie keeps it finite, and "
        "moves the mean that all ratings are centred on. Judge these against closer rivals.": flagged,
        f"{some(thin)}: judged on fewer than {FEWEST_PROMPTS} prompts, where intervals run narrow.": thin,
        "The fit did not converge, so don't rely on these ratings.": not found.converged,
    }
    return RankResult(
        **dict(found),
        control=job.control,
        intervals=job.intervals,
        raters=len(raters),
        counts=counts,
        warnings=warnings + [note for note, applies in notes.items() if applies],
    )


def _skip(comparisons: pl.DataFrame, which: pl.Expr, why: str, warnings: list[str]) -> pl.DataFrame:
    if not (skipped := comparisons.select((SCORED & which).sum()).item()):
        return comparisons
    warnings.append(f"Skipped: {count(skipped, 'comparison')} {why}.")
    return comparisons.with_columns(failure=pl.when(SCORED & which).then(pl.lit(SKIPPED)).otherwise("failure"))
