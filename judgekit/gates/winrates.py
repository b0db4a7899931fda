"""The gate on win rates."""

import polars as pl

from judgekit.errors import InputError
from judgekit.evidence import coverage as coverages
from judgekit.evidence.coverage import Coverage
from judgekit.evidence.evidence import Evidence
from judgekit.evidence.versions import version_clash
from judgekit.gates.checks import at_worst, check, check_coverage, decide, describe_lost, unsettled
from judgekit.gates.must_pass import check_must_pass
from judgekit.jobs.gating import WinRateGating
from judgekit.records.estimate import Estimate
from judgekit.records.tables import PAIR
from judgekit.results.gate import Check, Gate, Outlook
from judgekit.results.winrate import ModelWinRate
from judgekit.stats.clusters import count_clusters
from judgekit.stats.comparisons import against, combine_orders
from judgekit.stats.forecast import USUAL_SPREAD, outlook
from judgekit.stats.intervals import prompt_mean
from judgekit.stats.sequential import anytime_mean

_CUT_SHORT = "its answers look cut short where they would lose, which inflates this rate; leave out --gate-on lc"
_FIGURES = {"raw": "win_rate", "lc": "lc_win_rate", "corrected": "corrected_win_rate"}


def win_rate_gate(models: list[ModelWinRate], evidence: Evidence, gating: WinRateGating) -> Gate | None:
    if gating.threshold is None and not evidence.grades["must_pass"].any():
        return None
    figures, covered = _figures(models, evidence, gating), coverages.of_candidates(evidence)
    checks = []
    for model in models:
        coverage = covered[model.model]
        if gating.threshold is not None:
            checks += [_check(model, figure, gating.threshold, coverage, evidence) for figure in figures]
            if gating.gate_on == "lc" and model.length and model.length.cut_short:
                checks.append(unsettled(model.model, "lengths", _CUT_SHORT))
            checks += check_coverage(model.model, "comparisons", coverage, gating.max_failed)
            checks += _check_versions(model.model, evidence)
        checks += check_must_pass(model.model, evidence, coverage)
    return decide(checks, evidence)


def _figures(models: list[ModelWinRate], evidence: Evidence, gating: WinRateGating) -> list[str]:
    """By default both rates must pass, so that neither padding answers nor cutting them short gets through."""
    if gating.gate_on:
        return [_FIGURES[gating.gate_on]]
    if evidence.stopped_early or gating.threshold is None:
        return ["win_rate"]
    if not any(model.has_lengths for model in models):
        raise InputError(
            "These votes have no lengths, so the gate can't check the length-controlled win rate. Add length_a and "
            "length_b, or name the answers with --responses. To gate on the raw rate alone, which padding can raise, "
            "pass --gate-on raw."
        )
    return ["win_rate", "lc_win_rate"]


def _check_versions(model: str, evidence: Evidence) -> list[Check]:
    """A judge that is shown a pair sees both answers. By items, each may have been graded by another version."""
    clashes = (version_clash(evidence, model, baseline) for baseline in evidence.baselines)
    return [unsettled(model, "the judge", clash) for clash in clashes if clash]


def _check(model: ModelWinRate, figure: str, threshold: float, coverage: Coverage, evidence: Evidence) -> Check:
    is_corrected = figure == "corrected_win_rate"
    if is_corrected and model.correction and model.correction.not_random:
        return check(model.model, figure, None, threshold, "the labels don't look like a random sample")
    estimate: Estimate | None = getattr(model, figure)
    found = check(model.model, figure, estimate, threshold, model.null_reasons.get(figure, "it needs --human"))
    if estimate is None:
        return found

    low, lost = estimate.low, []
    if is_corrected and model.correction and (blank := _unlabelled(model.model, evidence)):
        low *= model.correction.labelled / (model.correction.labelled + blank)
        lost.append(f"people left {blank:,} of their pairs blank")
    if coverage.lost:
        low = _lowest(low, figure, model, coverage, evidence)
        lost.append(describe_lost("comparisons", coverage))
    return at_worst(found, low, "; ".join(lost)) if lost else found


def _lowest(low: float, figure: str, model: ModelWinRate, coverage: Coverage, evidence: Evidence) -> float:
    """The low end of a rate's interval if every lost comparison were a loss."""
    mean = anytime_mean if evidence.stopped_early else prompt_mean
    raw = mean(coverage.filled(0.0), pl.col("score"))
    if raw is None or model.win_rate is None:
        return 0.0
    if figure == "win_rate":
        return raw.low
    # The other rates can't be fitted on rows that aren't there. They are taken to fall by the larger of two amounts:
    # the lost rows' share of them, and what the raw rate falls by.
    return max(min(low * (1 - coverage.lost_share), low - (model.win_rate.low - raw.low)), 0.0)


def _unlabelled(model: str, evidence: Evidence) -> int:
    """How many of a candidate's pairs were drawn for labelling, and got no label."""
    if evidence.labels is None or evidence.blank_labels is None or not evidence.blank_labels.height:
        return 0
    blank, given = (
        against(combine_orders(table), list(evidence.baselines)).filter(model_a=model).select(PAIR).unique()
        for table in (evidence.blank_labels, evidence.labels)
    )
    return blank.join(given, on=PAIR, how="anti").height


def win_rate_outlook(planned: Evidence, gating: WinRateGating) -> Outlook | None:
    if gating.threshold is None:
        return None
    prompts = count_clusters(planned.votes)
    return outlook(prompts, 0.5 - gating.threshold, USUAL_SPREAD, anytime=planned.stopped_early)
