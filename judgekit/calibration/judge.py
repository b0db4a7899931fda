"""Everything that people's labels say about one judge."""

import polars as pl

from judgekit.calibration import chance, items
from judgekit.calibration.agreement import Agreement, agreement
from judgekit.calibration.standing import TOLERANCE, Standing, standing
from judgekit.records.estimate import Estimate
from judgekit.records.tables import PAIR
from judgekit.records.votes import Counts, RaterKind
from judgekit.stats.comparisons import count_outcomes


class JudgeCalibration(Agreement):
    """The headline figures keep or drop ties as asked; `with_ties` and `without_ties` have both."""

    rater: str
    label_kind: RaterKind
    """Who gave the labels. Where a model did, "human" in these names means that model."""
    standing: Standing
    more_prompts_needed: int | None
    counts: Counts
    """The judge's comparisons on labelled pairs."""
    with_ties: Agreement
    without_ties: Agreement
    share_kept: float | None
    """The share of judge-human comparisons left without ties. A judge that ties often is scored on easy pairs."""
    cohen_kappa: Estimate | None


def calibrate_judge(
    comparisons: pl.DataFrame, labels: pl.DataFrame, *, ties: bool, tolerance: float = TOLERANCE
) -> JudgeCalibration:
    """`comparisons` are one judge's and `labels` are people's, both with their orders combined."""
    judge, people = items.verdicts(comparisons), items.verdicts(labels)
    kept, dropped = (agreement(judge, people, ties=keep) for keep in (True, False))
    headline = kept if ties else dropped
    kappa = chance.cohen_kappa(items.with_judge(items.tallies(people, ties=ties), judge, ties=ties))
    verdict, more = standing(kappa, headline.gap, tolerance)
    total = kept.judge_human_votes[1]
    return JudgeCalibration(
        **dict(headline),
        rater=comparisons["rater"][0],
        label_kind="model" if (labels["rater_kind"] == "model").any() else "human",
        standing=verdict,
        more_prompts_needed=more,
        counts=count_outcomes(comparisons.join(labels, on=PAIR, how="semi")),
        with_ties=kept,
        without_ties=dropped,
        share_kept=dropped.judge_human_votes[1] / total if total else None,
        cohen_kappa=kappa,
    )
