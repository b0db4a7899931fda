"""LLMBar's result.json. Its `label` is the gold one, which dataset.json has too; the judge's votes are in `results`."""

from collections.abc import Iterator

from judgekit.formats.rows import dialect
from judgekit.formats.sheets import Row


@dialect("LLMBar", "input", "output_1", "output_2", "label", "results")
def results(row: Row) -> Iterator[Row]:
    result = row["results"][-1]
    winners = [result[f"swap = {swap}"]["winner"] for swap in (False, True)]  # both in the data set's order
    if "score_1" not in result:
        yield _vote(row, "1", "2", winners[0])
        yield _vote(row, "2", "1", winners[1])
        return
    # Answers rated one at a time have no order, and equal ratings are stored as a win for each.
    vote = _vote(row, "1", "2", winners[0])
    if set(winners) == {"1", "2"}:
        vote["winner"] = "tie"
    yield vote


def _vote(row: Row, a: str, b: str, winner: str) -> Row:
    """`a`, `b` and `winner` are the numbers of outputs."""
    return {
        "prompt": row["input"],
        "response_a": row[f"output_{a}"],
        "response_b": row[f"output_{b}"],
        "rater_kind": "model",
        "winner": {a: "a", b: "b"}.get(winner),
    }
