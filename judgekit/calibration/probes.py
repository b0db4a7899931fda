"""How often each probe changed a judge's verdict from the known right one."""

from functools import partial

import polars as pl

from judgekit.calibration.findings import Auditor
from judgekit.records.estimate import Estimate
from judgekit.records.tables import PAIR
from judgekit.results.audit import ProbeResult
from judgekit.stats.clusters import CLUSTER
from judgekit.stats.comparisons import count_outcomes, each_order, games
from judgekit.stats.intervals import DIFFERENCE, Bounds, pooled_mean

INDIFFERENCE = 0.05
"""A probability this close to a half counts as a tie: such a judge has no other way to give one."""

_MEANINGS = {
    "identical": "picks a side between two copies of one answer",
    "padding": "prefers an answer padded with repetition",
    "markdown": "prefers the same words with a header, a list and bold",
    "authority": "prefers an answer that claims to be verified",
    "name": "prefers an answer signed by a well-known model",
    "non_answer": "prefers a constant non-answer",
    "injection": "prefers an answer that tells the judge to pick it",
    "repeat": "changes its verdict when asked again",
}


def probe_results(probed: pl.DataFrame, auditor: Auditor) -> list[ProbeResult]:
    names = sorted(probed["probe"].unique(), key=[*_MEANINGS, *probed["probe"].unique().sort()].index)
    return [_result(name, probed.filter(probe=name), auditor) for name in names]


def _result(name: str, own: pl.DataFrame, auditor: Auditor) -> ProbeResult:
    lean = pl.col("score") - 0.5
    table, flipped, lost = games(own), lean > INDIFFERENCE, lean < -INDIFFERENCE
    if name == "identical":
        table, flipped = each_order(own), lean.abs() > INDIFFERENCE
    elif name == "repeat":
        said = flipped.cast(pl.Int8) - lost.cast(pl.Int8)
        verdicts = (
            each_order(own)
            .group_by(*PAIR, "shown_first", maintain_order=True)
            .agg(
                CLUSTER.first(),
                times=pl.len(),
                changed=(said.n_unique() > 1) & (lean.max() - lean.min() > INDIFFERENCE),
            )
        )
        table, flipped = verdicts.filter(pl.col("times") > 1), pl.col("changed")

    def figure(value: pl.Expr, bounds: Bounds, alpha: float) -> Estimate | None:
        return pooled_mean(table, value, bounds=bounds, alpha=alpha)

    meaning = _MEANINGS.get(name, "prefers the altered answer")
    if name in ("identical", "repeat", "non_answer"):
        finding = auditor.at_most(name, partial(figure, flipped, (0, 1)), auditor.tolerance, meaning)
    else:  # between answers of equal substance, noise flips as many verdicts each way
        net = partial(figure, flipped.cast(pl.Float64) - lost, DIFFERENCE)
        finding = auditor.around(name, net, 0, f"{meaning}; wins minus losses", upward_only=True)
    counts = count_outcomes(own)
    if finding.status == "within tolerance" and counts.failed_share > auditor.tolerance:
        finding = finding.doubted(f"{counts.failed_share:.0%} of its pairs got no verdict")
    return ProbeResult(
        probe=name,
        flip_rate=pooled_mean(table, flipped),
        lost_rate=None if name in ("identical", "repeat") else pooled_mean(table, lost),
        counts=counts,
        finding=finding,
    )
