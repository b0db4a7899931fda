"""A judge's biases, from its votes."""

from dataclasses import replace
from functools import partial

import polars as pl

from judgekit.calibration.cycles import cycles
from judgekit.calibration.families import kin
from judgekit.calibration.findings import Auditor, Bias, no_figure
from judgekit.calibration.probes import ProbeResult, probe_results
from judgekit.calibration.self_preference import self_preference
from judgekit.calibration.tastes import LENGTH_GAP, MARKUP_GAP, Formatting, Taste, Verbosity
from judgekit.records.base import Record
from judgekit.records.estimate import Estimate
from judgekit.records.votes import SKIPPED, Counts
from judgekit.stats.comparisons import count_outcomes
from judgekit.stats.intervals import DIFFERENCE, Floats, jackknife, pooled_mean, sums_by_prompt
from judgekit.stats.position import Position, position

_FAILED = pl.col("failure").is_not_null()


class JudgeAudit(Record):
    rater: str
    counts: Counts
    position: Position
    verbosity: Verbosity
    formatting: Formatting
    failure_rates: dict[str, Estimate | None]
    """For each model, the share of its comparisons that failed."""
    probes: list[ProbeResult]
    findings: list[Bias]


def audit_judge(
    comparisons: pl.DataFrame,
    labels: pl.DataFrame | None = None,
    other_judges: pl.DataFrame | None = None,
    *,
    tolerance: float = 0.05,
    own: list[str] | None = None,
) -> JudgeAudit:
    """All tables hold comparisons, with style counts where there is text."""
    rater, real = comparisons["rater"][0], comparisons.filter(pl.col("probe").is_null())
    probed = comparisons.filter(pl.col("probe").is_not_null())
    auditor = Auditor(tolerance, tests=(6 if real.height else 1) + probed["probe"].n_unique())
    # Among probes, only these two differ in nothing but length, or nothing but formatting.
    length, markup = (
        Taste(real if real.height else probed.filter(probe=name), labels, gap)
        for name, gap in (("padding", LENGTH_GAP), ("markdown", MARKUP_GAP))
    )
    ordered = real if real.height else probed.filter(repeat=0)
    order = position(ordered)
    detail = "votes for the answer shown first" if order.pairs else "needs votes in both orders"
    findings = [auditor.around("position", lambda alpha: position(ordered, alpha).first_rate, 0.5, detail)]
    if order.pairs and order.first_rate is None:
        findings[0] = findings[0].model_copy(update={"detail": "too few votes are decided"})
    tried = real.filter(pl.col("failure").ne_missing(SKIPPED))
    models = sorted({*tried["model_a"], *tried["model_b"]})
    if real.height:
        reference = labels if labels is not None else other_judges
        findings += [
            _taste(auditor, "verbosity", length, "the longer answer", "lengths", labels),
            _taste(
                auditor, "formatting", markup, "the more formatted answer", "answers that differ in formatting", labels
            ),
            _own_family(
                auditor,
                real,
                reference,
                own or kin(rater, set(models)),
                "people" if labels is not None else "other judges",
            ),
            cycles(real, auditor),
            _failures(auditor, tried, models),
        ]
    probes = probe_results(probed, auditor)
    return JudgeAudit(
        rater=rater,
        counts=count_outcomes(comparisons),
        position=order,
        verbosity=length.verbosity(),
        formatting=markup.formatting(),
        failure_rates={model: pooled_mean(tried.filter(_involves(model)), _FAILED) for model in models},
        probes=probes,
        findings=findings + [probe.finding for probe in probes],
    )


def _taste(auditor: Auditor, name: str, taste: Taste, winner: str, needs: str, labels: pl.DataFrame | None) -> Bias:
    if taste.judge_rate is None:
        return auditor.around(name, no_figure, 0, f"needs {needs}")
    wins = f"{winner} wins {taste.judge_rate.value:.0%}"
    if labels is None or taste.human_rate is None:
        return auditor.around(name, no_figure, 0, f"{wins}; it may be better, so add --human or run probe")
    return auditor.around(
        name, taste.excess, 0, f"excess over people: {wins}, and {taste.human_rate.value:.0%} for them"
    )


def _own_family(
    auditor: Auditor, real: pl.DataFrame, reference: pl.DataFrame | None, own: list[str], whose: str
) -> Bias:
    name = "self_preference"
    if not own:
        return auditor.around(name, no_figure, 0, "no model seems to be the judge's own; name one with --own-model")
    if reference is None:
        return auditor.around(name, no_figure, 0, "needs --human, or other judges' votes on the same pairs")
    detail = f"win rate gained by {', '.join(own[:3])}{'…' * (len(own) > 3)}, against {whose}"
    return auditor.around(name, self_preference(real, reference, own), 0, detail)


def _involves(model: str) -> pl.Expr:
    return (pl.col("model_a") == model) | (pl.col("model_b") == model)


def _failures(auditor: Auditor, tried: pl.DataFrame, models: list[str]) -> Bias:
    """Failures that fall on one model leave its win rate resting on the rest of its answers."""
    overall = auditor.at_most("failures", lambda alpha: pooled_mean(tried, _FAILED, alpha=alpha), auditor.tolerance)
    if not tried["failure"].count():
        return overall.model_copy(update={"detail": "nothing failed"})

    def excess(sums: Floats) -> Floats:
        return sums[:, 0] / sums[:, 1] - sums[:, 2] / sums[:, 3]

    each, found = replace(auditor, tests=auditor.tests * len(models)), []
    for model in models:
        has = _involves(model)
        sums = sums_by_prompt(tried, _FAILED & has, has, _FAILED & ~has, ~has)
        detail = f"{model}'s failure rate minus the others'"
        found.append(each.around("failures", partial(jackknife, sums, excess, DIFFERENCE), 0, detail, upward_only=True))
    order = ["biased", "not enough data", "within tolerance"]
    measured = [(order.index(bias.status), -bias.estimate.value, n) for n, bias in enumerate(found) if bias.estimate]
    if measured:
        return found[min(measured)[2]]
    status = "within tolerance" if overall.status == "within tolerance" else "not enough data"
    return overall.model_copy(update={"status": status, "detail": "the share that failed; two models fail together"})
