"""Arena-Hard's answers and judgments. Its questions need no converting, and its 2024 files have MT-Bench's layout."""

from collections.abc import Iterator

from judgekit.formats.rows import dialect
from judgekit.formats.sheets import Row
from judgekit.records.verdicts import TAGS

UNNAMED_BASELINE = "(baseline)"
"""The 2024 layout doesn't say which model the baseline is."""


@dialect("Arena-Hard", "uid", "ans_id", "messages")
def answers(row: Row) -> Iterator[Row]:
    *messages, reply = row["messages"]
    answer = reply["content"]
    if isinstance(answer, dict):
        answer = answer["answer"]
    yield {"prompt_id": row["uid"], "model": row.get("model"), "messages": messages, "response": answer}


@dialect("Arena-Hard", "model", "games", appended=True)
def judgments(row: Row) -> Iterator[Row]:
    models = [row.get("baseline") or UNNAMED_BASELINE, row["model"]]
    if not 1 <= len(row["games"]) <= 2:
        raise ValueError(f"there are {len(row['games'])} games, not one or two")
    for game in row["games"]:
        yield {
            "prompt_id": row["uid"] if "uid" in row else row["question_id"],
            "category": row.get("category"),
            "model_a": models[0],
            "model_b": models[1],
            "rater": row.get("judge"),
            **_verdict_fields(game or {}),
        }
        models.reverse()  # the second game shows the answers in the other order


def _verdict_fields(game: Row) -> Row:
    text = game.get("judgment") or game.get("judgement") or ""
    if isinstance(text, dict):
        text = text.get("answer") or ""
    tag = str(game.get("score"))
    if "$ERROR$" in text and f"[[{tag}]]" not in text:  # failed calls are sometimes recorded as ties
        return {"winner": None, "strong": False, "failure": "error", "explanation": text}
    if tag not in TAGS:
        return {"winner": None, "strong": False, "failure": "unreadable", "explanation": text}
    return {"winner": TAGS[tag].winner, "strong": TAGS[tag].strong, "failure": None, "explanation": text}
