"""Judge-human agreement beside human-human agreement, as in Zheng et al. (2023), and the gap between them."""

import polars as pl

from judgekit.calibration import items
from judgekit.calibration.items import JUDGE_MATCHES, LABEL_PAIRS, LABELS, MATCHING_LABEL_PAIRS
from judgekit.records.base import Record
from judgekit.records.estimate import Estimate
from judgekit.stats.intervals import DIFFERENCE, pooled_mean


class Agreement(Record):
    """The chance that two raters give one pair the same verdict."""

    judge_human: Estimate | None
    """The judge's verdict against each person's."""
    human_human: Estimate | None
    """Every two people who labelled the same pair. None where no pair has two labels."""
    gap: Estimate | None
    """The first minus the second, on the same pairs with the same weights. So it can differ from their difference."""
    gap_rates: tuple[float, float] | None = None
    """The two rates whose difference is the gap."""
    judge_human_votes: tuple[int, int]
    """Matches, and comparisons made."""
    human_human_votes: tuple[int, int]


def agreement(judge: pl.DataFrame, people: pl.DataFrame, *, ties: bool) -> Agreement:
    """Both tables hold verdicts. Without `ties`, a comparison of two votes is dropped if either is a tie."""
    tally = items.tallies(people, ties=ties)
    judged, shared = items.with_judge(tally, judge, ties=ties), tally.filter(LABELS > 1)
    ours, theirs, both = JUDGE_MATCHES / LABELS, MATCHING_LABEL_PAIRS / LABEL_PAIRS, judged.filter(LABELS > 1)
    gap = pooled_mean(both, ours - theirs, weight=LABELS, bounds=DIFFERENCE)
    on_both = pooled_mean(both, ours, weight=LABELS)
    return Agreement(
        judge_human=pooled_mean(judged, ours, weight=LABELS),
        human_human=pooled_mean(shared, theirs, weight=LABEL_PAIRS),
        gap=gap,
        gap_rates=(on_both.value, on_both.value - gap.value) if gap and on_both else None,
        judge_human_votes=judged.select(matches=JUDGE_MATCHES.sum(), total=LABELS.sum()).row(0),
        human_human_votes=shared.select(matches=MATCHING_LABEL_PAIRS.sum(), total=LABEL_PAIRS.sum()).row(0),
    )
