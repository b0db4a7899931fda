"""`power`: how many prompts a comparison needs."""

from dataclasses import replace

from judgekit.analysis.planning import plan_from_rates, plans_from_pilot
from judgekit.evidence.names import find_baselines
from judgekit.evidence.raters import with_one_verdict
from judgekit.evidence.votes import load_votes
from judgekit.formats.own_headers import checking_columns
from judgekit.jobs.power import PowerJob
from judgekit.results.power import PowerResult


def execute(job: PowerJob) -> PowerResult:
    if not job.votes:
        return PowerResult(power=job.power, plans=[plan_from_rates(job, job)])
    warnings: list[str] = []
    with checking_columns(job):
        evidence = with_one_verdict(load_votes(job.votes, job, warnings, baselines=job.baseline), warnings)
    evidence = replace(evidence, baselines=find_baselines(evidence, job.baseline, job.votes))
    plans = plans_from_pilot(evidence, job.versus, job, warnings)
    return PowerResult(power=job.power, plans=plans, warnings=warnings)
