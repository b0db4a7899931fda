"""The answers that a report shows: all of a small run, and of a large one some of every kind."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import polars as pl

from judgekit.judging.pairs import Pair, shown
from judgekit.judging.transcripts import for_people, transcript
from judgekit.records.answers import Answer, AnswerSet
from judgekit.records.tables import ANSWER, PAIR
from judgekit.records.votes import SKIPPED, Failure
from judgekit.stats.comparisons import SCORED, direction
from judgekit.stats.grades import IS_MISSED, answer_scores

MOST_EXAMPLES = 600
MOST_CHARACTERS = 6000
Row = dict[str, Any]
FailureTexts = dict[tuple[Any, ...], str]
"""By prompt id, turn, rater, and the models in the order shown."""
_TRIED = pl.col("failure").ne_missing(SKIPPED)


@dataclass(frozen=True)
class Examples:
    shown: list[Row]
    total: int
    kinds: dict[str, int]
    """How many of each kind there are in the whole run."""
    judges: int = 1
    """Each one's verdict on a pair is an example of its own."""


def _sample(table: pl.DataFrame, kinds: dict[str, pl.Expr]) -> tuple[pl.DataFrame, dict[str, int]]:
    """The rows to show, with a column for each kind, and how many of each kind the whole table has."""
    table = table.with_columns(flag.fill_null(False).alias(name) for name, flag in kinds.items())
    totals = {name: int(table[name].sum()) for name in kinds if table[name].any()}
    if table.height > MOST_EXAMPLES:
        table = table.with_row_index("place").sample(fraction=1, shuffle=True, seed=0)
        quota = MOST_EXAMPLES // (len(totals) + 1)
        is_needed = pl.any_horizontal(pl.col(name) & (pl.col(name).cum_sum() <= quota) for name in kinds)
        table = table.sort(~is_needed, maintain_order=True).head(MOST_EXAMPLES).sort("place")
    return table, totals


def _cut(text: str | None) -> str:
    text = text or ""
    excess = len(text) - MOST_CHARACTERS
    if excess <= 0:
        return text
    return f"{text[:MOST_CHARACTERS]}\n\n[{excess:,} more characters are not shown]"


def _answer(answers: AnswerSet, row: Row, model: str, sample: int) -> Answer | None:
    samples = answers.by_model.get(model, {}).get((row["prompt_id"], row["turn"]), ())
    return next((answer for answer in samples if answer.sample == sample), None)


def _example(row: Row, kinds: dict[str, int], **parts: Any) -> Row:
    name = row["prompt_id"]
    if row["turn"] != 1:
        name += f", turn {row['turn']}"
    sample = row.get("sample") or row.get("sample_a") or row.get("sample_b")
    if sample:
        name += f", sample {sample}"
    return {"id": name, "category": row["category"] or "", "kinds": [kind for kind in kinds if row[kind]], **parts}


def _failure_texts(failures: list[Failure]) -> FailureTexts:
    """A failure doesn't name its sample or probe, so where several fit, none is passed off as this one's."""
    texts: FailureTexts = {}
    for failure in failures:
        key = (failure.prompt_id, failure.turn, failure.rater, *failure.models)
        text = f"Failed: {failure.detail}\n\n{failure.reply or ''}".strip()
        if key in texts and texts[key] != text:
            text = "Failed. The replies are in failures.jsonl."
        texts[key] = text
    return texts


def pair_examples(
    rows: pl.DataFrame, people: pl.DataFrame | None, answers: AnswerSet, failures: list[Failure], *, has_baseline: bool
) -> Examples:
    """`rows` and `people` are comparisons, turned the same way."""
    labelled = rows.clear() if people is None else people.filter(SCORED)
    labels_by_pair = labelled.group_by(PAIR).agg(labels=direction(pl.col("score")))
    table = rows.filter(_TRIED).join(labels_by_pair, on=PAIR, how="left", maintain_order="left")
    verdict, labels = direction(pl.col("score")), pl.col("labels")
    agreeing = (labels - verdict).list.count_matches(0.0)
    kinds = {
        "Failed": ~SCORED,
        "People disagree": SCORED & (2 * agreeing < labels.list.len()),
        "Orders disagree": ~pl.col("consistent"),
        "Losses": (verdict == 0) & has_baseline,
    }
    sample, totals = _sample(table, kinds)
    failure_texts = _failure_texts(failures)
    examples = [_pair_example(row, totals, answers, failure_texts) for row in sample.iter_rows(named=True)]
    return Examples(examples, table.height, totals, table.filter(rater_kind="model")["rater"].n_unique())


def _pair_example(row: Row, kinds: dict[str, int], answers: AnswerSet, failure_texts: FailureTexts) -> Row:
    a = _answer(answers, row, row["model_a"], row["sample_a"])
    b = _answer(answers, row, row["model_b"], row["sample_b"])
    texts = shown(Pair(answers.prompts[a.key], a, b), for_people) if a and b else row
    guidance = [texts[name] for name in ("reference", "checklist") if texts.get(name)]
    sides = []
    for side in "ab":
        if texts[f"response_{side}"] is not None:
            sides.append([row[f"model_{side}"], _cut(texts[f"response_{side}"])])

    verdict = f"failed ({row['failure']})" if row["failure"] else _outcome(row, row["score"])
    if row["probe"]:
        verdict = f"{row['probe']}: {verdict}"
    return _example(
        row,
        kinds,
        verdict=verdict,
        rater=row["rater"],
        prompt=_cut(texts["prompt"]),
        guidance=_cut("\n\n".join(guidance)),
        sides=sides,
        notes=_pair_notes(row, failure_texts),
    )


def _outcome(row: Row, score: float | None) -> str:
    if score is None:
        return "no verdict"
    if abs(score - 0.5) < 1e-9:
        outcome = "tie"
    elif score > 0.5:
        outcome = f"{row['model_a']} wins"
    else:
        outcome = f"{row['model_b']} wins"
    if row["is_probability"]:
        outcome += f" ({max(score, 1 - score):.0%})"
    return outcome


def _pair_notes(row: Row, failure_texts: FailureTexts) -> list[list[str]]:
    """A title and a text for the judge's vote in each order, and for people's labels."""
    model_a, model_b = row["model_a"], row["model_b"]
    notes = []
    for order, first, second in (("forward", model_a, model_b), ("backward", model_b, model_a)):
        score, failure_text = row[f"p_{order}"], None
        if score is None and row["failure"]:
            failure_text = failure_texts.get((row["prompt_id"], row["turn"], row["rater"], first, second))
        if score is not None or failure_text:
            title = f"With {first} as A: {_outcome(row, score)}"
            notes.append([title, _cut(row[f"explanation_{order}"] or failure_text)])
    if labels := row["labels"]:
        tally = f"{labels.count(1)} for {model_a}, {labels.count(0.5)} tie, {labels.count(0)} for {model_b}"
        notes.append([f"Labels: {tally}", ""])
    return notes


def grade_examples(grades: pl.DataFrame, baseline: str | None, answers: AnswerSet, failures: list[Failure]) -> Examples:
    table = _scores_beside_baseline(grades, baseline)
    kinds = {
        "Failed": ~SCORED,
        "Losses": pl.col("score") < pl.col("baseline_score") - 1e-9,
        "Missed an item": pl.col("failed_an_item"),
    }
    sample, totals = _sample(table, kinds)
    grades_by_answer = defaultdict(list)
    sampled = grades.join(sample, on=["prompt_id", "turn"], how="semi").with_columns(is_missed=IS_MISSED)
    for grade in sampled.iter_rows(named=True):
        grades_by_answer[tuple(grade[name] for name in ANSWER)].append(grade)
    failure_texts = _failure_texts(failures)

    def example(row: Row) -> Row:
        compared = [(row["model"], row["sample"])]
        if baseline and row["baseline_sample"] is not None:
            compared.append((baseline, row["baseline_sample"]))
        sides: list[list[str]] = []
        notes, prompt = [], row["prompt"]
        for model, number in compared:
            answer = _answer(answers, row, model, number)
            answer_grades = grades_by_answer[row["prompt_id"], row["turn"], model, number]
            if answer and answer.history and not sides:
                prompt = transcript(answer.history, for_people)
            if answer and not prompt:
                prompt = answers.prompts[answer.key].prompt
            sides.append([model, _cut(answer.text if answer else answer_grades[0]["response"])])
            failure_text = failure_texts.get((row["prompt_id"], row["turn"], row["rater"], model))
            notes.append([f"Grades of {model}", _grades_text(answer_grades, failure_text)])
        verdict = _grade_verdict(row)
        return _example(
            row, totals, verdict=verdict, rater=row["rater"], prompt=_cut(prompt), guidance="", sides=sides, notes=notes
        )

    return Examples([example(row) for row in sample.iter_rows(named=True)], table.height, totals)


def _scores_beside_baseline(grades: pl.DataFrame, baseline: str | None) -> pl.DataFrame:
    """A row for each candidate's answer, with the baseline's mean score on that prompt."""
    scores = answer_scores(grades).filter(_TRIED)
    is_baseline = pl.col("model").eq_missing(baseline)
    baseline_scores = (
        scores.filter(is_baseline)
        .group_by("prompt_id", "turn")
        .agg(baseline_score="score", baseline_sample="sample")
        .with_columns(pl.col("baseline_score").list.mean(), pl.col("baseline_sample").list.first())
    )
    item_failures = grades.drop_nulls("item").group_by(ANSWER).agg(failed_an_item=IS_MISSED.any())
    return (
        scores.filter(~is_baseline)
        .join(baseline_scores, on=["prompt_id", "turn"], how="left", maintain_order="left")
        .join(item_failures, on=ANSWER, how="left", maintain_order="left")
    )


def _grade_verdict(row: Row) -> str:
    verdict = f"failed ({row['failure']})" if row["failure"] else f"{row['model']} scores {row['score']:.3g}"
    if row["baseline_score"] is not None:
        verdict += f", against {row['baseline_score']:.3g}"
    return verdict


def _grades_text(grades: list[Row], failure_text: str | None) -> str:
    lines = [_grade_line(grade) for grade in grades if grade["score"] is not None]
    if failure_text and any(grade["failure"] for grade in grades):
        lines.append(failure_text)
    return _cut("\n".join(lines))


def _grade_line(grade: Row) -> str:
    score, evidence = grade["score"], grade["explanation"] or ""
    if grade["item"] is None:
        return f"{score:g}. {evidence}"
    mark = "✗" if grade["is_missed"] else "✓"
    answer = {1: "Yes", 0: "No"}.get(score, f"{score:.2g}")
    if grade["item_level"] is not None:
        answer = f"Level {grade['item_level']}"
    return f"{mark} {grade['question'] or grade['item']} {answer}. {evidence}"
