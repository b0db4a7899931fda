"""Gathers what a report shows beside its main result: the audit, and the examples."""

from dataclasses import dataclass, field

import polars as pl

from judgekit.api import loading
from judgekit.api.audit import audit_result
from judgekit.calibration.standing import TOLERANCE
from judgekit.judging.pairs import sample_prompts
from judgekit.measures.answer_keys import BY_RULE
from judgekit.records.answers import AnswerSet
from judgekit.records.votes import Combine, Failure
from judgekit.reporting.blocks import Finding
from judgekit.reporting.page import Page
from judgekit.reporting.page.examples import grade_examples, pair_examples
from judgekit.reporting.registry import view_of
from judgekit.results.audit import AuditResult
from judgekit.results.base import Result
from judgekit.results.calibration import CalibrationResult
from judgekit.results.contamination import ContaminationResult
from judgekit.results.drift import DriftResult
from judgekit.results.likelihood import LikelihoodResult
from judgekit.results.rank import RankResult
from judgekit.results.scores import ScoresResult
from judgekit.results.winrate import WinRateResult
from judgekit.stats.comparisons import against, combine_orders
from judgekit.stats.jury import JuryRule, jury_comparisons
from judgekit.stats.style import with_style_counts

TITLES: dict[type[Result], str] = {
    WinRateResult: "Win rates",
    RankResult: "Ranking",
    ScoresResult: "Scores",
    CalibrationResult: "The judge and people",
    AuditResult: "Audit",
    DriftResult: "Drift",
    LikelihoodResult: "Likelihood",
    ContaminationResult: "Contamination",
}
_UNCHECKED_GRADES = "These grades have not been checked against people's. `judgekit calibrate` does that."
MOST_AUDITED_VOTES = 40_000
_CHUNK = 2000


@dataclass
class Evidence:
    """What a result was computed from."""

    votes: pl.DataFrame | None = None
    grades: pl.DataFrame | None = None
    labels: pl.DataFrame | None = None
    answers: AnswerSet = field(default_factory=AnswerSet)
    failures: list[Failure] = field(default_factory=list)
    baseline: str | None = None
    combine: Combine | None = None
    jury: JuryRule | None = None


def fill(page: Page, main: Result, evidence: Evidence, *others: Result) -> Page:
    votes, labels, baseline = evidence.votes, evidence.labels, evidence.baseline
    if votes is None or not votes.height:
        page.add(TITLES[type(main)], main, leads=True)
        if evidence.grades is not None and evidence.grades.height:
            if (
                isinstance(main, ScoresResult)
                and main.rater != BY_RULE
                and (evidence.grades["rater_kind"] == "model").any()
            ):
                page.findings.append(Finding(_UNCHECKED_GRADES, "unsure"))
            page.examples = grade_examples(evidence.grades, baseline, evidence.answers, evidence.failures)
        return page

    def turned(table: pl.DataFrame) -> pl.DataFrame:
        comparisons = combine_orders(table, evidence.combine)
        return against(comparisons, [baseline]) if baseline else comparisons

    rows = turned(votes)
    page.add(TITLES[type(main)], main, jury_comparisons(rows, evidence.jury) if evidence.jury else rows, leads=True)
    for other in others:
        page.add(TITLES[type(other)], other, leads=isinstance(main, RankResult) and type(other) is CalibrationResult)
    judged = votes.filter(rater_kind="model")
    # An ordinary interval is not valid after an early stop, and a held-out half is not for studying.
    is_held_out = isinstance(main, CalibrationResult) and main.split is not None and main.split.half == "held_out"
    if is_held_out:
        return page
    if judged.height and not isinstance(main, AuditResult | DriftResult) and not getattr(main, "stop_early", False):
        page.add(TITLES[AuditResult], audit := _audit(judged, evidence))
        page.findings += [finding for finding in view_of(audit).findings()[:6] if "is biased" in finding.text]
        if isinstance(main, RankResult) and labels is None:
            page.findings.append(Finding("The judge has not been checked against people.", "unsure"))
    if evidence.answers.prompts or votes["response_a"].count():
        people = None if labels is None else turned(labels)
        page.examples = pair_examples(rows, people, evidence.answers, evidence.failures, has_baseline=bool(baseline))
    return page


def _audit(votes: pl.DataFrame, evidence: Evidence) -> AuditResult:
    notes, prompts = [], votes["prompt_id"].unique()
    if votes.height > MOST_AUDITED_VOTES:
        labelled = [] if evidence.labels is None else evidence.labels["prompt_id"].unique().to_list()
        drawn = sample_prompts(prompts, max(len(prompts) * MOST_AUDITED_VOTES // votes.height, 100), seed=0)
        votes = votes.filter(pl.col("prompt_id").is_in([*drawn, *labelled]))
        if (kept := votes["prompt_id"].n_unique()) < len(prompts):
            notes.append(f"The audit here is of {kept:,} of the {len(prompts):,} prompts. `judgekit audit` takes all.")
    votes = pl.concat(_with_styles(chunk, evidence.answers) for chunk in votes.iter_slices(_CHUNK))
    return audit_result(votes, evidence.labels, TOLERANCE, notes, combine=evidence.combine, jury=evidence.jury)


def _with_styles(votes: pl.DataFrame, answers: AnswerSet) -> pl.DataFrame:
    """The counts without the texts, which would take many times the memory."""
    keys = set(votes.select("prompt_id", "turn").iter_rows())
    part = AnswerSet(by_model={m: {k: own[k] for k in keys if k in own} for m, own in answers.by_model.items()})
    counted = with_style_counts(loading.with_answers(votes, part))
    return counted.with_columns(pl.lit(None, pl.String).alias(f"response_{side}") for side in "ab")
