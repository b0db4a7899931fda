"""`audit`: a judge's biases, from its votes."""

from typing import Any

import polars as pl

from judgekit.api import loading
from judgekit.api.labels import labels_for, labels_of
from judgekit.api.own_headers import check_columns
from judgekit.calibration.audit import audit_judge
from judgekit.errors import InputError, some
from judgekit.jobs.audit import AuditJob
from judgekit.records.base import validate
from judgekit.records.tables import models_in
from judgekit.records.votes import Combine
from judgekit.results.audit import AuditResult
from judgekit.stats.comparisons import combine_orders
from judgekit.stats.jury import JuryRule, jury_comparisons
from judgekit.stats.style import with_style_counts


def audit(votes: Any, **options: Any) -> AuditResult:
    """Audit each judge in the votes. `options` are AuditJob's other fields, such as `human`."""
    return execute(validate(AuditJob, {"votes": votes, **options}))


def execute(job: AuditJob) -> AuditResult:
    check_columns(job)
    job, warnings = loading.with_runs_rule(job, job.votes), list[str]()
    everyone = loading.load_votes(job.model_copy(update={"rater": []}), warnings, texts=True, probes=True)
    models = models_in(everyone)
    if unknown := set(job.own_model) - models:
        raise InputError(f"No model is called {some(sorted(unknown))}. There are: {some(sorted(models), 20)}.")
    given = labels_of(job, warnings)
    labels = None if given is None else labels_for(given, everyone, warnings)
    judges = everyone.filter(rater_kind="model")
    if not judges.height:
        raise InputError("These are people's votes. Name a judge's votes first, and people's with --human.")
    chosen = set(loading.select_raters(judges, job.rater)["rater"])
    jury = None if job.rater else loading.jury_of(job.votes, judges)
    return audit_result(
        judges, labels, job.tolerance, warnings, combine=job.combine, chosen=chosen, own=job.own_model, jury=jury
    )


def audit_result(
    votes: pl.DataFrame,
    labels: pl.DataFrame | None,
    tolerance: float,
    warnings: list[str],
    *,
    combine: Combine | None = None,
    chosen: set[str] | None = None,
    own: list[str] | None = None,
    jury: JuryRule | None = None,
) -> AuditResult:
    """Judges that aren't `chosen` still serve as a reference for self-preference."""
    comparisons = combine_orders(with_style_counts(votes), combine)
    people = None if labels is None else combine_orders(with_style_counts(labels), combine)
    if labels is not None and (labels["rater_kind"] == "model").any():
        warnings.append("The labels are model-labelled, so where the audit says people it means that model.")
    audits = []
    for rater, its_own in loading.by_judge(comparisons).items():
        if chosen is None or rater in chosen:
            # The same model under another template shares its tastes, so it is no reference.
            others = comparisons.filter(
                pl.col("rater").str.replace("#[0-9a-f]+$", "") != (rater.rpartition("#")[0] or rater)
            )
            audits.append(audit_judge(its_own, people, others if others.height else None, tolerance=tolerance, own=own))
    if jury:
        audits.append(audit_judge(jury_comparisons(comparisons, jury), people, tolerance=tolerance, own=own))
    return AuditResult(judges=audits, tolerance=tolerance, warnings=warnings)
