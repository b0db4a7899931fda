"""The answers that a report shows: all of a small run, and of a large one some of every kind."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import polars as pl

from judgekit.judging.pairs import Pair, for_people, shown, transcript
from judgekit.records.answers import Answer, AnswerSet
from judgekit.records.tables import ANSWER, PAIR
from judgekit.records.votes import SKIPPED, Failure
from judgekit.stats.comparisons import SCORED, direction
from judgekit.stats.grades import PASSED, answer_scores

MOST_EXAMPLES = 600
MOST_CHARACTERS = 6000
Row = dict[str, Any]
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
    table = table.with_columns(flag.fill_null(False).alias(name) for name, flag in kinds.items())
    totals = {name: int(table[name].sum()) for name in kinds if table[name].any()}
    if table.height > MOST_EXAMPLES:
        table = table.with_row_index("place").sample(fraction=1, shuffle=True, seed=0)
        each = MOST_EXAMPLES // (len(totals) + 1)
        is_needed = pl.any_horizontal(pl.col(name) & (pl.col(name).cum_sum() <= each) for name in kinds)
        table = table.sort(~is_needed, maintain_order=True).head(MOST_EXAMPLES).sort("place")
    return table, totals


def _cut(text: str | None) -> str:
    over = len(text or "") - MOST_CHARACTERS
    return f"{(text or '')[:MOST_CHARACTERS]}\n\n[{over:,} more characters are not shown]" if over > 0 else text or ""


def _answer(answers: AnswerSet, row: Row, model: str, sample: int) -> Answer | None:
    samples = answers.by_model.get(model, {}).get((row["prompt_id"], row["turn"]), ())
    return next((answer for answer in samples if answer.sample == sample), None)


def _example(row: Row, kinds: dict[str, int], **parts: Any) -> Row:
    name = row["prompt_id"] + f", turn {row['turn']}" * (row["turn"] != 1)
    name += f", sample {sample}" if (sample := row.get("sample") or row.get("sample_a") or row.get("sample_b")) else ""
    return {"id": name, "category": row["category"] or "", "kinds": [kind for kind in kinds if row[kind]], **parts}


def _by_answers(failures: list[Failure]) -> dict[tuple[Any, ...], str]:
    """A failure doesn't name its sample or probe, so where several fit, none is passed off as this one's."""
    replies: dict[tuple[Any, ...], str] = {}
    for f in failures:
        key, said = (f.prompt_id, f.turn, f.rater, *f.models), f"Failed: {f.detail}\n\n{f.reply or ''}".strip()
        replies[key] = said if replies.get(key, said) == said else "Failed. The replies are in failures.jsonl."
    return replies


def pair_examples(
    rows: pl.DataFrame, people: pl.DataFrame | None, answers: AnswerSet, failures: list[Failure], *, has_baseline: bool
) -> Examples:
    """`rows` and `people` are comparisons, turned the same way."""
    said = (
        (rows.clear() if people is None else people.filter(SCORED))
        .group_by(PAIR)
        .agg(labels=direction(pl.col("score")))
    )
    table = rows.filter(_TRIED).join(said, on=PAIR, how="left", maintain_order="left")
    verdict, labels = direction(pl.col("score")), pl.col("labels")
    agreeing = (labels - verdict).list.count_matches(0.0)
    kinds = {
        "Failed": ~SCORED,
        "People disagree": SCORED & (2 * agreeing < labels.list.len()),
        "Orders disagree": ~pl.col("consistent"),
        "Losses": (verdict == 0) & has_baseline,
    }
    sample, totals = _sample(table, kinds)
    replies = _by_answers(failures)
    pairs = [_pair(row, totals, answers, replies) for row in sample.iter_rows(named=True)]
    return Examples(pairs, table.height, totals, table.filter(rater_kind="model")["rater"].n_unique())


def _pair(row: Row, kinds: dict[str, int], answers: AnswerSet, replies: dict[tuple[Any, ...], str]) -> Row:
    first, second = row["model_a"], row["model_b"]
    a, b = (_answer(answers, row, row[f"model_{side}"], row[f"sample_{side}"]) for side in "ab")
    texts = shown(Pair(answers.prompts[a.key], a, b), for_people) if a and b else row

    def outcome(score: float | None) -> str:
        if score is None:
            return "no verdict"
        winner = "tie" if abs(score - 0.5) < 1e-9 else f"{first if score > 0.5 else second} wins"
        return f"{winner} ({max(score, 1 - score):.0%})" if row["is_probability"] else winner

    notes = []
    for order, models in (("forward", (first, second)), ("backward", (second, first))):
        key, has_failed = (row["prompt_id"], row["turn"], row["rater"]), row["failure"] and row[f"p_{order}"] is None
        failed = replies.get((*key, *models)) if has_failed else None
        if row[f"p_{order}"] is not None or failed:
            title = f"With {models[0]} as A: {outcome(row[f'p_{order}'])}"
            notes.append([title, _cut(row[f"explanation_{order}"] or failed)])
    if labels := row["labels"]:
        tally = f"{labels.count(1)} for {first}, {labels.count(0.5)} tie, {labels.count(0)} for {second}"
        notes.append([f"Labels: {tally}", ""])
    verdict = f"failed ({row['failure']})" if row["failure"] else outcome(row["score"])
    return _example(
        row,
        kinds,
        verdict=f"{row['probe']}: {verdict}" if row["probe"] else verdict,
        rater=row["rater"],
        prompt=_cut(texts["prompt"]),
        guidance=_cut("\n\n".join(filter(None, map(texts.get, ("reference", "checklist"))))),
        sides=[[row[f"model_{s}"], _cut(texts[f"response_{s}"])] for s in "ab" if texts[f"response_{s}"] is not None],
        notes=notes,
    )


def grade_examples(grades: pl.DataFrame, baseline: str | None, answers: AnswerSet, failures: list[Failure]) -> Examples:
    scores = answer_scores(grades).filter(_TRIED)
    is_baseline = pl.col("model").eq_missing(baseline)
    before = scores.filter(is_baseline).group_by("prompt_id", "turn").agg(before="score", rival="sample")
    before = before.with_columns(pl.col("before").list.mean(), pl.col("rival").list.first())
    missed = grades.drop_nulls("item").group_by(ANSWER).agg(missed=(PASSED <= 0.5).any())
    table = scores.filter(~is_baseline).join(before, on=["prompt_id", "turn"], how="left", maintain_order="left")
    table = table.join(missed, on=ANSWER, how="left", maintain_order="left")
    kinds = {"Failed": ~SCORED, "Losses": pl.col("score") < pl.col("before") - 1e-9, "Missed an item": pl.col("missed")}
    sample, totals = _sample(table, kinds)
    given = defaultdict(list)
    for grade in grades.join(sample, on=["prompt_id", "turn"], how="semi").iter_rows(named=True):
        given[tuple(grade[name] for name in ANSWER)].append(grade)
    replies = _by_answers(failures)

    def example(row: Row) -> Row:
        sides, notes, prompt = list[list[str]](), [], row["prompt"]
        rivals = [(baseline, row["rival"])] if baseline and row["rival"] is not None else []
        for model, number in [(row["model"], row["sample"]), *rivals]:
            own, answer = given[row["prompt_id"], row["turn"], model, number], _answer(answers, row, model, number)
            if answer and answer.history and not sides:
                prompt = transcript(answer.history, for_people)
            prompt = prompt or (answer and answers.prompts[answer.key].prompt)
            sides.append([model, _cut(answer.text if answer else own[0]["response"])])
            failed = replies.get((row["prompt_id"], row["turn"], row["rater"], model))
            failed = failed if any(grade["failure"] for grade in own) else None
            lines = [_grade_line(grade) for grade in own if grade["score"] is not None]
            notes.append([f"Grades of {model}", _cut("\n".join(filter(None, [*lines, failed])))])
        verdict = f"failed ({row['failure']})" if row["failure"] else f"{row['model']} scores {row['score']:.3g}"
        verdict += "" if row["before"] is None else f", against {row['before']:.3g}"
        return _example(
            row, totals, verdict=verdict, rater=row["rater"], prompt=_cut(prompt), guidance="", sides=sides, notes=notes
        )

    return Examples([example(row) for row in sample.iter_rows(named=True)], table.height, totals)


def _grade_line(grade: Row) -> str:
    score, evidence = grade["score"], grade["explanation"] or ""
    if grade["item"] is None:
        return f"{score:g}. {evidence}"
    passed = score < 0.5 if grade["weight"] < 0 else score > 0.5
    said = {1: "Yes", 0: "No"}.get(score, f"{score:.2g}")
    return f"{'✓' if passed else '✗'} {grade['question'] or grade['item']} {said}. {evidence}"
