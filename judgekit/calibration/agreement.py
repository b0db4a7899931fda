"""Judge-human agreement beside human-human agreement, as in Zheng et al. (2023), and the gap between them."""

import polars as pl

from judgekit.calibration import items
from judgekit.calibration.items import JUDGE_MATCHES, LABEL_PAIRS, LABELS, MATCHING_LABEL_PAIRS
from judgekit.results.calibration import Agreement
from judgekit.stats.intervals import DIFFERENCE, pooled_mean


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
