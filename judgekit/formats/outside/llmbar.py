"""LLMBar's result.json. Its `label` is the gold one, which dataset.json has too; the judge's votes are in `results`."""

from collections.abc import Iterator

from judgekit.formats.rows import dialect
from judgekit.formats.sheets import Row


@dialect("LLMBar", "input", "output_1", "output_2", "label", "results")
def results(row: Row) -> Iterator[Row]:
    result = row["results"][-1]
    said = [result[f"swap = {swap}"]["winner"] for swap in (False, True)]  # both in the data set's order
    # Answers rated one at a time have no order, and equal ratings are stored as a win for each.
    is_rated = "score_1" in result
    for (a, b), winner in zip([("1", "2"), ("2", "1")][: 1 if is_rated else 2], said, strict=False):
        yield {
            "prompt": row["input"],
            "response_a": row[f"output_{a}"],
            "response_b": row[f"output_{b}"],
            "rater_kind": "model",
            "winner": "tie" if is_rated and set(said) == {"1", "2"} else {a: "a", b: "b"}.get(winner),
        }
