"""Chatbot Arena's battles, whose layout MT-Bench's human votes share."""

from collections.abc import Iterator

from judgekit.formats.cells import as_list
from judgekit.formats.outside.mtbench import judge_name
from judgekit.formats.rows import dialect
from judgekit.formats.sheets import Row
from judgekit.records.saved_messages import read_messages

_COUNTS = {"headers": "header_count", "lists": "list_count", "bold": "bold_count"}


def _battle(row: Row) -> Row:
    judge = judge_name(row.get("judge"))
    vote = {**row, "judge": judge}
    if "anony" in row or "conv_metadata" in row:
        vote.setdefault("rater_kind", "human")
    counts = row.get("conv_metadata") or {}
    for side in "ab":
        if said := as_list(row.get(f"conversation_{side}")):
            messages = read_messages(said)
            ends = [place for place, message in enumerate(messages) if message.role == "assistant"]
            # An MT-Bench vote is about one turn; an Arena vote is about the whole conversation.
            if str(judge).startswith(("expert", "author", "gpt")):
                ends = [ends[int(row.get("turn") or 1) - 1]]
            before = messages[: ends[-1]] if ends else messages
            vote["prompt"] = "\n\n".join(message.content.strip() for message in before if message.role == "user")
            vote[f"response_{side}"] = "\n\n".join(messages[end].as_text for end in ends)
            if len(ends) == 1 and len(before) > 1:
                vote[f"messages_{side}"] = [message.model_dump() for message in before]
        if counts:
            vote[f"length_{side}"] = counts.get(f"sum_assistant_{side}_tokens")
            for ours, theirs in _COUNTS.items():
                if kinds := counts.get(f"{theirs}_{side}"):
                    vote[f"{ours}_{side}"] = sum(kinds.values())
    return vote


@dialect("Arena", "model_a", "model_b", "conversation_a", "conversation_b")
def battles(row: Row) -> Iterator[Row]:
    yield _battle(row)


@dialect("Arena", "model_a", "model_b", "conv_metadata")
def battles_with_counts(row: Row) -> Iterator[Row]:
    yield _battle(row)
