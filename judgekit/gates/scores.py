"""The gate on scores."""

import polars as pl

from judgekit.errors import InputError
from judgekit.evidence import coverage as coverages
from judgekit.evidence.evidence import Evidence
from judgekit.gates.checks import at_worst, check, check_coverage, decide, describe_lost
from judgekit.gates.must_pass import check_must_pass
from judgekit.jobs.gating import Gating, ScoreGating
from judgekit.records.base import suggest
from judgekit.records.estimate import Estimate
from judgekit.results.gate import Check, Gate, Outlook
from judgekit.results.scores import ModelScore, ScoresResult
from judgekit.stats.clusters import count_clusters
from judgekit.stats.forecast import USUAL_SPREAD, outlook
from judgekit.stats.grades import answer_scores, score_bounds
from judgekit.stats.intervals import prompt_mean
from judgekit.stats.paired import score_changes
from judgekit.stats.scores import Scorer


class ScoreChecks:
    """Checks scores and differences, also with every lost answer at its worst."""

    def __init__(self, evidence: Evidence, baseline: str | None) -> None:
        self.scorer = Scorer(evidence.grades, baseline, anytime=evidence.stopped_early)
        self.coverage = coverages.of_graded_models(evidence)
        self.baseline = baseline

    def score(self, found: Check, stratum: str | None = None) -> Check:
        own = self.coverage[found.model]
        if not own.lost or found.estimate is None:
            return found
        low = None
        if bounds := self.scorer.bounds:
            low = self._low(own.filled(bounds[0]), stratum, change=False)
        return at_worst(found, low, describe_lost("answers", own))

    def difference(self, found: Check, stratum: str | None = None) -> Check:
        """At worst the candidate's lost answers have the lowest score, and the baseline's the highest."""
        assert self.baseline
        own, theirs = self.coverage[found.model], self.coverage[self.baseline]
        if not (own.lost or theirs.lost) or found.estimate is None:
            return found
        low = None
        if bounds := self.scorer.bounds:
            changes = score_changes(own.filled(bounds[0]), theirs.filled(bounds[1]))
            low = self._low(changes, stratum, change=True)
        return at_worst(found, low, describe_lost("answers", own, theirs))

    def _in_every_stratum(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A lost answer whose stratum is unknown could be in any, so it counts against each."""
        if not self.scorer.strata:
            return rows
        unplaced = rows.filter(pl.col("stratum").is_null())
        placed = [unplaced.with_columns(stratum=pl.lit(name)) for name in self.scorer.strata]
        return pl.concat([rows.drop_nulls("stratum"), *placed])

    def _low(self, rows: pl.DataFrame, stratum: str | None, *, change: bool) -> float | None:
        scorer, rows = self.scorer, self._in_every_stratum(rows)
        estimate: Estimate | None
        if stratum is None:
            estimate = scorer.mean(rows, change=change)
        else:
            bounds = (-scorer.span, scorer.span) if change else scorer.range
            estimate = prompt_mean(rows.filter(stratum=stratum), pl.col("score"), bounds=bounds)
        return estimate.low if estimate else None


def score_gate(result: ScoresResult, evidence: Evidence, gating: Gating, ungated: str | None = None) -> Gate | None:
    """Every model is a candidate, except the baseline and the `ungated` one."""
    candidates = [model for model in result.models if model.model not in (result.baseline, ungated)]
    if not (gating.has_a_line or evidence.grades["must_pass"].any()):
        return None
    checker, checks = ScoreChecks(evidence, result.baseline), []
    for model in candidates:
        coverage = checker.coverage[model.model]
        checks += _against_the_lines(model, checker, gating)
        checks += check_must_pass(model.model, evidence, coverage)
        if gating.has_a_line:
            checks += check_coverage(model.model, "answers", coverage, gating.max_failed)
    if gating.margin is not None and result.baseline:
        checks += check_coverage(result.baseline, "answers", checker.coverage[result.baseline], gating.max_failed)
    return decide(checks, evidence)


def _against_the_lines(model: ModelScore, checker: ScoreChecks, gating: Gating) -> list[Check]:
    name, reasons, checks = model.model, model.null_reasons, []
    # In a balanced rubric each side must hold up alone, or refusing everything could trade one for the other.
    sides = [part for part in model.categories if part.category in checker.scorer.strata]
    if gating.fail_under is not None:
        line = gating.fail_under
        checks.append(checker.score(check(name, "score", model.score, line, reasons.get("score", ""))))
        for side in sides:
            checks.append(checker.score(check(name, f"score on {side.category}", side.score, line), side.category))
    if gating.margin is not None:
        line, reason = -gating.margin or 0.0, reasons.get("difference", "")
        checks.append(checker.difference(check(name, "difference", model.difference, line, reason)))
        for side in sides:
            found = check(name, f"difference on {side.category}", side.difference, line, reason)
            checks.append(checker.difference(found, side.category))
    return checks


def check_lines(grades: pl.DataFrame, gating: ScoreGating) -> None:
    """Refuse a gate that names no item of these grades, or that would pass or fail anything."""
    items = set(grades["item"].drop_nulls())
    for name in gating.must_pass:
        if name not in items:
            raise InputError(f'--must-pass: there is no item "{name}".{suggest(name, items)}')
    bounds = score_bounds(grades, answer_scores(grades))
    if (gating.must_pass or grades["must_pass"].any()) and not (bounds and bounds[1] == 1):
        raise InputError("A must-pass item needs a yes or no, or a score from 0 to 1, and these grades are marks.")
    line = gating.fail_under
    if bounds is None:
        if line is not None and 0 < line < 1 and _look_like_marks(grades["score"].drop_nulls()):
            raise InputError(
                f"Most scores are 2 or more, so --fail-under {line:g} would pass nearly anything. Give the line in the "
                "scores' own units, such as 80 of 100."
            )
        return
    low, high = max(bounds[0], 0), bounds[1]
    units = f"Scores run from {low:g} to {high:g}"
    if high == 1:
        units += " (5 points are 0.05)"
    if line is not None and not low < line <= high:
        outcome = "fail" if line > high else "pass"
        raise InputError(f"{units}, so --fail-under {line:g} would {outcome} anything.")
    if gating.margin is not None and gating.margin >= high - low:
        raise InputError(f"{units}, so --margin {gating.margin:g} would pass anything.")


def _look_like_marks(scores: pl.Series) -> bool:
    return bool((scores >= 0).all() and 2 * (scores >= 2).sum() > len(scores))


def score_outlook(planned: Evidence, gating: Gating) -> Outlook | None:
    if gating.margin is None:
        return None
    grades = planned.grades
    scorer = Scorer(grades)
    spread = 4 * USUAL_SPREAD if grades["scale"].count() else USUAL_SPREAD
    parts = [count_clusters(grades.filter(stratum=name)) for name in scorer.strata]
    prompts = count_clusters(grades)
    return outlook(prompts, gating.margin, spread, span=scorer.span, anytime=planned.stopped_early, parts=parts)
