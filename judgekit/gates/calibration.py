"""The gate on a judge's agreement with people."""

from typing import Literal

import polars as pl

from judgekit.calibration import items
from judgekit.evidence.evidence import Evidence
from judgekit.evidence.missing import lacks_an_order, unjudged_labels
from judgekit.gates.checks import at_worst, check, check_enough, decide
from judgekit.jobs.gating import Checking
from judgekit.records.tables import PAIR
from judgekit.results.calibration import CalibrationResult, JudgeCalibration, People
from judgekit.results.gate import Check, Gate
from judgekit.stats.comparisons import SCORED, combine_orders


def calibration_gate(
    result: CalibrationResult, evidence: Evidence, checking: Checking, ties: Literal["keep", "drop"]
) -> Gate | None:
    if checking.fail_under is None:
        return None
    verdicts, checks = evidence.by_judge(), []
    for judge in result.judges:
        found = _check_gap(judge, result.people, checking.fail_under)
        kept, lost = _labels_behind_the_gap(verdicts[judge.rater], evidence, keeps_ties=ties == "keep")
        if lost and found.estimate:
            # The gap is a mean over labels, and on one pair it is at least -1.
            low = (kept * found.estimate.low - lost) / (kept + lost)
            found = at_worst(found, low, f"{lost:,} of {kept + lost:,} labels are blank or have no verdict")
        checks.append(found)
        counts = judge.counts
        checks += check_enough(
            judge.rater, "comparisons", counts.requested, counts.failed, counts.skipped, checking.max_failed
        )
    return decide(checks, evidence)


def _check_gap(judge: JudgeCalibration, people: People, line: float) -> Check:
    """A coin has no gap from people who agree by chance, so a pass needs both to beat chance."""
    found = check(judge.rater, "gap", judge.gap, line, judge.null_reasons.get("gap", ""), unit="points")
    for whose, figure in (("the annotators'", people.krippendorff_alpha), ("the judge's", judge.cohen_kappa)):
        if found.outcome == "passed" and not (figure and figure.low > 0):
            return check(judge.rater, "gap", None, line, f"{whose} agreement can't be told from chance", unit="points")
    return found


def _labels_behind_the_gap(verdicts: pl.DataFrame, evidence: Evidence, *, keeps_ties: bool) -> tuple[int, int]:
    """How many labels the gap rests on, and how many more it would if nothing had failed or been left blank."""
    assert evidence.labels is not None
    labels = combine_orders(evidence.labels, evidence.combine)
    people = items.peoples_verdicts(labels)
    usable = verdicts.filter(SCORED, ~lacks_an_order(verdicts))
    judged = items.with_judge(items.tallies(people, ties=keeps_ties), items.verdicts(usable), ties=keeps_ties)
    kept = judged.filter(items.LABELS > 1).unique(PAIR).select(items.LABELS.sum()).item()

    asked = people.select(*PAIR, is_blank=False)
    if evidence.blank_labels is not None:
        asked = pl.concat([asked, combine_orders(evidence.blank_labels).select(*PAIR, is_blank=True)])
    pairs = asked.group_by(PAIR).agg(asked=pl.len(), blank=pl.col("is_blank").sum())
    owed = pl.concat([verdicts.select(PAIR), unjudged_labels(pairs, verdicts, evidence).select(PAIR)])
    pairs = pairs.join(owed, on=PAIR, how="semi").filter((pl.col("asked") > 1) | (pl.col("blank") > 0))
    without_verdict = pairs.join(usable, on=PAIR, how="anti")["asked"].sum()
    too_few_left = pl.col("asked") - pl.col("blank") < 2
    blank = pairs.join(usable, on=PAIR, how="semi").select(pl.when(too_few_left).then("asked").otherwise("blank").sum())
    return int(kept), int(without_verdict + blank.item())
