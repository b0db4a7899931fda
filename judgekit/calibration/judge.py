"""Everything that people's labels say about one judge."""

import polars as pl

from judgekit.calibration import chance, items, probabilities
from judgekit.calibration.agreement import agreement
from judgekit.calibration.alt_test import FEWEST_PAIRS, alt_test
from judgekit.calibration.items import JUDGE_MATCHES, LABELS, OUTCOMES, PEOPLES_SCORE
from judgekit.calibration.majority import majority
from judgekit.calibration.standing import TOLERANCE, standing
from judgekit.calibration.strengths import Strengths, ranking_agreement
from judgekit.records.estimate import Estimate
from judgekit.records.tables import PAIR
from judgekit.results.calibration import (
    Agreement,
    Disagreement,
    JudgeCalibration,
)
from judgekit.stats.clusters import CLUSTER, with_clusters_of
from judgekit.stats.comparisons import count_outcomes
from judgekit.stats.intervals import DIFFERENCE, pooled_mean
from judgekit.stats.winrate import by_category

MOST_DISAGREEMENTS = 20


def calibrate_judge(
    comparisons: pl.DataFrame, labels: pl.DataFrame, *, ties: bool, tolerance: float = TOLERANCE, epsilon: float = 0.2
) -> JudgeCalibration:
    """`comparisons` are one judge's and `labels` are people's, both with their orders combined."""
    judge = items.verdicts(comparisons)
    people = items.peoples_verdicts(with_clusters_of(labels, comparisons))
    kept, dropped = (agreement(judge, people, ties=keep) for keep in (True, False))
    headline = kept if ties else dropped
    everything = items.with_judge(items.tallies(people), judge)
    judged = everything if ties else items.with_judge(items.tallies(people, ties=False), judge, ties=False)
    kappa, tested = chance.cohen_kappa(judged), alt_test(everything, people, epsilon)
    verdict, more = standing(kappa, headline.gap, tolerance)
    soft, total = comparisons["is_probability"].any(), kept.judge_human_votes[1]
    confusion = iter(everything.select(cell.sum().alias(str(n)) for n, cell in enumerate(chance.CONFUSION)).row(0))
    lacking = {
        "judge_human": (headline.judge_human, "fewer than two prompts have both a label and a verdict"),
        "human_human": (headline.human_human, "fewer than two prompts have a pair that two people labelled"),
        "gap": (headline.gap, "fewer than two prompts have a judged pair that two people labelled"),
        "alt_test": (tested, f"nobody has {FEWEST_PAIRS} judged pairs that someone else labelled too"),
    }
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
        majority=majority(judged),
        alt_test=tested,
        confusion={ours: {theirs: int(next(confusion)) for theirs in OUTCOMES} for ours in OUTCOMES},
        brier=probabilities.brier_score(everything) if soft else None,
        reliability=probabilities.reliability_curve(everything) if soft else [],
        by_annotator=_by_annotator(judged, people if ties else people.filter(pl.col("verdict") != 0.5)),
        categories=_by_category(judge, people, ties),
        ranking=ranking_agreement(Strengths.fit(everything.with_columns(reference_score=PEOPLES_SCORE))),
        disagreements=_disagreements(everything, judge, people),
        null_reasons={name: reason for name, (figure, reason) in lacking.items() if figure is None},
    )


def notes_on_copies(judges: list[JudgeCalibration]) -> list[str]:
    return [
        f"{judge.rater} matches all {total:,} labels. Check that its votes aren't the labels themselves."
        for judge in judges
        if (total := judge.with_ties.judge_human_votes[1]) >= FEWEST_PAIRS
        and judge.with_ties.judge_human_votes[0] == total
    ]


def paired_agreement(ours: pl.DataFrame, theirs: pl.DataFrame, labels: pl.DataFrame, *, ties: bool) -> Estimate | None:
    """One judge's agreement with people minus another's, on the pairs that both scored."""
    tally = items.tallies(items.peoples_verdicts(with_clusters_of(labels, ours)), ties=ties)
    first, second = (
        items.with_judge(tally, items.verdicts(side), ties=ties)
        .group_by(PAIR, maintain_order=True)
        .agg(CLUSTER.first(), share=(JUDGE_MATCHES / LABELS).mean(), labels=LABELS.first())
        for side in (ours, theirs)
    )
    both = first.join(second, on=PAIR, maintain_order="left")
    return pooled_mean(both, pl.col("share") - pl.col("share_right"), weight=pl.col("labels"), bounds=DIFFERENCE)


def _by_annotator(judged: pl.DataFrame, people: pl.DataFrame) -> dict[str, Estimate | None]:
    table = people.select(*PAIR, "rater", "verdict").join(judged, on=PAIR, maintain_order="left")
    parts = sorted(table.partition_by("rater"), key=len, reverse=True)[:200]
    return {part["rater"][0]: pooled_mean(part, pl.col("verdict") == pl.col("judge")) for part in parts}


def _by_category(judge: pl.DataFrame, people: pl.DataFrame, ties: bool) -> dict[str, Agreement]:
    known = pl.concat(side.select("prompt_id", "category").drop_nulls() for side in (judge, people))
    of_prompts = known.unique("prompt_id", keep="first").rename({"category": "of_prompt"})
    of_pairs = judge.select(*PAIR, of_pair="category").unique(PAIR, keep="first")  # for grades, that is the item
    people = people.join(of_prompts, on="prompt_id", how="left", maintain_order="left")
    people = people.join(of_pairs, on=PAIR, how="left", maintain_order="left")
    people = people.with_columns(category=pl.coalesce("of_pair", "of_prompt")).drop("of_pair", "of_prompt")
    return {name: agreement(judge, part, ties=ties) for name, part in by_category(people)}


def _disagreements(judged: pl.DataFrame, judge: pl.DataFrame, people: pl.DataFrame) -> list[Disagreement]:
    """A confident judge against several unanimous people comes first."""
    distance = (pl.col("judge_score") - PEOPLES_SCORE).abs() * LABELS / (LABELS + 1)
    clear = judged.filter(2 * JUDGE_MATCHES < LABELS).sort(distance, descending=True, maintain_order=True)
    texts = ["prompt", "response_a", "response_b"]
    explanation = pl.coalesce("explanation_forward", "explanation_backward").alias("explanation")
    worst = clear.unique(PAIR, maintain_order=True).head(MOST_DISAGREEMENTS)
    known = pl.concat(
        side.select(*PAIR, *texts, explanation).join(worst, on=PAIR, how="semi") for side in (judge, people)
    )
    worst = worst.join(known.group_by(PAIR).first(ignore_nulls=True), on=PAIR, maintain_order="left")
    return [
        Disagreement(
            **{name: row[name] for name in Disagreement.model_fields.keys() - {"labels"}},
            labels={name: row[name] for name in OUTCOMES},
        )
        for row in worst.iter_rows(named=True)
    ]
