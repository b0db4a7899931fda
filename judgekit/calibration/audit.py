"""A judge's biases, from its votes."""

import math
from dataclasses import replace
from functools import partial

import polars as pl

from judgekit.calibration.cycles import cycles
from judgekit.calibration.families import kin
from judgekit.calibration.findings import Auditor, Figure, no_figure
from judgekit.calibration.probes import probe_results
from judgekit.calibration.self_preference import self_preference
from judgekit.calibration.style_bias import LENGTH_GAP, MARKUP_GAP, Taste
from judgekit.records.votes import SKIPPED
from judgekit.results.audit import Bias, JudgeAudit
from judgekit.results.position import Position
from judgekit.stats.comparisons import count_outcomes
from judgekit.stats.intervals import ALPHA, DIFFERENCE, Floats, jackknife, pooled_mean, sums_by_cluster
from judgekit.stats.position import position

_FAILED = pl.col("failure").is_not_null()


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
    findings = [_position(auditor, ordered, order)]
    tried = real.filter(pl.col("failure").ne_missing(SKIPPED))
    models = sorted({*tried["model_a"], *tried["model_b"]})
    if real.height:
        reference = labels if labels is not None else other_judges
        findings += [
            _taste(auditor, "verbosity", length, "the longer answer", "answers of known, unequal length", labels),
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


def _position(auditor: Auditor, comparisons: pl.DataFrame, order: Position) -> Bias:
    """A probability can lean to one slot without ever crossing a half, so it is tested as well as the votes."""
    if not order.pairs:
        return auditor.around("position", no_figure, 0.5, "needs votes in both orders")
    figures = {"first_rate": "votes for the answer shown first" if order.first_rate else "too few votes are decided"}
    if order.first_probability:
        figures["first_probability"] = "mean probability for the answer shown first"
    each = replace(auditor, tests=auditor.tests * len(figures))

    def figure(name: str) -> Figure:
        return lambda alpha: getattr(position(comparisons, alpha), name)

    return min((each.around("position", figure(name), 0.5, detail) for name, detail in figures.items()), key=_gravity)


def _gravity(bias: Bias) -> tuple[bool, int]:
    return bias.estimate is None, ["biased", "not enough data", "within tolerance"].index(bias.status)


def _taste(auditor: Auditor, name: str, taste: Taste, winner: str, needs: str, labels: pl.DataFrame | None) -> Bias:
    if taste.judge_rate is None:
        return auditor.around(
            name, no_figure, 0, "too few votes are decided" if taste.is_measurable else f"needs {needs}"
        )
    if (excess := taste.excess(ALPHA)) is None:
        remedy = "add --human" if labels is None else "label more such pairs"
        wins = f"{winner} wins {taste.judge_rate.value:.0%}"
        return auditor.around(name, no_figure, 0, f"{wins}; it may be better, so {remedy} or run probe")
    ours, theirs = taste.paired_rates
    detail = f"excess over people: on the same pairs {winner} wins {ours:.0%}, and {theirs:.0%} for them"
    found = auditor.around(name, taste.excess, 0, detail)
    if found.status == "biased" and not taste.is_beyond_noise(math.copysign(1, excess.value), auditor.alpha):
        return found.doubted("being more or less noisy than people could explain that, so run probe")
    return found


def _own_family(
    auditor: Auditor, real: pl.DataFrame, reference: pl.DataFrame | None, own: list[str], whose: str
) -> Bias:
    name = "self_preference"
    if not own:
        return auditor.around(name, no_figure, 0, "no model seems to be the judge's own; name one with --own-model")
    if reference is None:
        return auditor.around(name, no_figure, 0, "needs --human, or other judges' votes on the same pairs")
    detail = f"win rate gained by {', '.join(own[:3])}{'…' * (len(own) > 3)}, against {whose}"
    if (figure := self_preference(real, reference, own)) is no_figure:
        detail = f"needs other models about as strong as its own, on pairs that {whose} voted on"
    return auditor.around(name, figure, 0, detail)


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
        sums = sums_by_cluster(tried, _FAILED & has, has, _FAILED & ~has, ~has)
        detail = f"{model}'s failure rate minus the others'"
        found.append(each.around("failures", partial(jackknife, sums, excess, DIFFERENCE), 0, detail, upward_only=True))
    worst = min(found, key=lambda bias: (_gravity(bias), -bias.estimate.value if bias.estimate else 0))
    if worst.estimate and (worst.status == "biased" or overall.status != "biased"):
        return worst
    return overall.model_copy(update={"detail": "the share that failed, over all models"})
