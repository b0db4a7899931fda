"""`audit`: a judge's biases, from its votes."""

from dataclasses import replace
from functools import partial

from judgekit.analysis.audit import audit_result
from judgekit.analysis.examples import compared_examples
from judgekit.errors import InputError, some
from judgekit.evidence.labels import labels_named_or_kept, with_labels
from judgekit.evidence.raters import select_raters
from judgekit.evidence.votes import load_votes
from judgekit.formats.own_headers import checking_columns
from judgekit.jobs.audit import AuditJob
from judgekit.records.tables import models_in
from judgekit.results.audit import AuditResult


def execute(job: AuditJob) -> AuditResult:
    warnings: list[str] = []
    with checking_columns(job):
        everyone = job.model_copy(update={"rater": []})  # other judges serve as a reference
        evidence = load_votes(job.votes, everyone, warnings, texts=True, probes=True)
        labels = labels_named_or_kept(job.human, evidence, job, warnings, job.annotator)
    models = models_in(evidence.votes)
    if unknown := set(job.own_model) - models:
        raise InputError(f"No model is called {some(sorted(unknown))}. There are: {some(sorted(models), 20)}.")
    if labels is not None:
        evidence = with_labels(evidence, labels, warnings)
    judges = evidence.votes.filter(rater_kind="model")
    if not judges.height:
        raise InputError("These are people's votes. Name a judge's votes first, and people's with --human.")
    chosen = set(select_raters(judges, job.rater)["rater"])
    if job.rater:
        evidence = replace(evidence, jury=None)
    result = audit_result(evidence, job.tolerance, warnings, chosen=chosen, own_models=job.own_model)
    return result.with_examples(partial(compared_examples, evidence))
