"""`power`: how many prompts a comparison needs."""

from typing import Any

import polars as pl

from judgekit.api import loading
from judgekit.api.own_headers import check_columns
from judgekit.api.winrate_result import check_names
from judgekit.errors import InputError, some
from judgekit.jobs.power import PowerJob
from judgekit.records.base import validate
from judgekit.results.power import Plan, PowerResult
from judgekit.stats import power as planning
from judgekit.stats.comparisons import SCORED, against, combine_orders
from judgekit.stats.intervals import prompt_means
from judgekit.stats.jury import jury_comparisons
from judgekit.stats.winrate import paired_rows

USUAL_DIFFERENCE = 0.05


def power(votes: Any = (), **options: Any) -> PowerResult:
    """Plan from stated rates, or from a pilot's votes. `options` are PowerJob's other fields."""
    return execute(validate(PowerJob, {"votes": votes, **options}))


def execute(job: PowerJob) -> PowerResult:
    check_columns(job)
    job, warnings = loading.with_runs_rule(job, job.votes), list[str]()
    if (job.difference or 0) > 0.5 and job.versus is None and job.versus_rate is None:
        raise InputError("--difference is a distance from a win rate of 0.5, so it is at most 0.5. Try 0.05.")
    plans = _from_pilot(job, warnings) if job.votes else [_from_rates(job)]
    return PowerResult(power=job.power, plans=plans, warnings=warnings)


def _from_rates(job: PowerJob) -> Plan:
    rate, paired = job.win_rate or 0.5, job.versus_rate is not None
    # The test sets the result against the spread with no difference, and lopsided rates vary less than that.
    variance = planning.outcome_variance(0.5, job.tie_rate)
    if job.versus_rate is not None:
        ours, theirs, if_equal = (
            planning.outcome_variance(each, job.tie_rate)
            for each in (rate, job.versus_rate, (rate + job.versus_rate) / 2)
        )
        variance = max(
            planning.paired_variance(*pair, job.correlation) for pair in ((ours, theirs), (if_equal, if_equal))
        )
    difference = job.difference or abs(rate - (job.versus_rate or 0.5)) or USUAL_DIFFERENCE
    return planning.plan(variance, difference, job.size, job.power, paired=paired)


def _from_pilot(job: PowerJob, warnings: list[str]) -> list[Plan]:
    votes = loading.load_votes(job, warnings, baselines=job.baseline)
    jury = loading.jury_of(job.votes, votes)
    comparisons = combine_orders(votes if jury else loading.one_rater(votes, jury=False), job.combine)
    baselines = loading.find_baselines(votes, job.baseline, job.votes)
    rows = against(jury_comparisons(comparisons, jury) if jury else comparisons, baselines).filter(SCORED)
    models = set(rows["model_a"])
    check_names(models, baselines, job.versus)
    plans, flat = [], []
    for model in sorted(models - {job.versus}):
        own = rows.filter(model_a=model)
        own = paired_rows(own, rows.filter(model_a=job.versus)) if job.versus else own
        outcomes = prompt_means(own, pl.col("score"))
        plan = planning.plan_from_pilot(
            outcomes, job.difference or USUAL_DIFFERENCE, job.size, job.power, paired=bool(job.versus)
        )
        plans += [plan.model_copy(update={"model": model})] if plan else []
        flat += [] if plan else [model]
    if flat:
        warnings.append(f"The pilot shows no spread for {some(flat)}: too few prompts, or all with one outcome.")
    if not plans:
        raise InputError(f"{warnings[-1]} Judge more, or state rates with --win-rate.")
    return plans
