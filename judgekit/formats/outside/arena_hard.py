"""Arena-Hard's answers and judgments. Its questions need no converting, and its 2024 files have MT-Bench's layout."""

from collections.abc import Iterator

from judgekit.formats.rows import dialect
from judgekit.formats.sheets import Row
from judgekit.records.verdicts import TAGS

UNNAMED_BASELINE = "(baseline)"
"""The 2024 layout doesn't say which model the baseline is."""


@dialect("Arena-Hard", "uid", "ans_id", "messages")
def answers(row: Row) -> Iterator[Row]:
    *asked, said = row["messages"]
    answer = said["content"]["answer"] if isinstance(said["content"], dict) else said["content"]
    yield {"prompt_id": row["uid"], "model": row.get("model"), "messages": asked, "response": answer}


@dialect("Arena-Hard", "model", "games", appended=True)
def judgments(row: Row) -> Iterator[Row]:
    models = [row.get("baseline") or UNNAMED_BASELINE, row["model"]]
    if not 1 <= len(row["games"]) <= 2:
        raise ValueError(f"there are {len(row['games'])} games, not one or two")
    for game in row["games"]:
        game = game or {}
        text = game.get("judgment") or game.get("judgement") or ""
        text = (text.get("answer") or "") if isinstance(text, dict) else text
        # Failed calls are sometimes recorded as ties.
        failed = "$ERROR$" in text and f"[[{game.get('score')}]]" not in text
        verdict = None if failed else TAGS.get(str(game.get("score")))
        yield {
            "prompt_id": row["uid"] if "uid" in row else row["question_id"],
            "category": row.get("category"),
            "model_a": models[0],
            "model_b": models[1],
            "rater": row.get("judge"),
            "winner": verdict and verdict.winner,
            "strong": bool(verdict and verdict.strong),
            "failure": None if verdict else "error" if failed else "unreadable",
            "explanation": text,
        }
        models.reverse()
