"""Our own sheet for labelling. It names no model: each answer's hash says whose it is."""

from collections.abc import Iterator
from dataclasses import replace

from judgekit.errors import InputError
from judgekit.formats.rows import Rows, dialect
from judgekit.formats.sheets import Row
from judgekit.records.text import remove_reasoning, text_hash

_MARK = "#"
"""Keeps a spreadsheet from taking a hash such as 12e4 for a number."""
_SHOWN = "\0shown"
_KEYS = {"prompt_id": "prompt_key", "hash_a": "key_a", "hash_b": "key_b"}


def sheet_row(view: Row, rater: str | None) -> Row:
    """`view` is a pair as people are shown it."""
    row = {
        "task": view["prompt"],
        "guidance": view["guidance"],
        "a": view["left"],
        "b": view["right"],
        "winner": "",
        **keys(view),
    }
    return {"rater": rater, **row} if rater else row


def keys(view: Row) -> Row:
    """What ties a label to its answers."""
    return {
        "prompt_key": _MARK + view["prompt_id"],
        "turn": view["turn"],
        **{f"key_{side}": _MARK + view[f"hash_{side}"] for side in "ab"},
    }


@dialect("judgekit's sheet", *_KEYS.values())
def labels(row: Row) -> Iterator[Row]:
    dropped = {"task", "guidance", "a", "b", "response_a", "response_b", *_KEYS.values()}
    if not any(row.get(name) for name in _KEYS.values()):
        return
    yield {
        **{name: value for name, value in row.items() if name not in dropped},
        **{field: str(row[header]).strip().removeprefix(_MARK) for field, header in _KEYS.items()},
        _SHOWN: tuple(text_hash(remove_reasoning(str(row.get(side) or ""))) for side in "ab"),
    }


def aligned(rows: Rows) -> Rows:
    """Refuses a row that shows another row's answers. Spreadsheets alter text, so a mere mismatch is let through."""
    numbered = list(rows.numbered)
    all_keys = {(row["hash_a"], row["hash_b"]) for _, row in numbered}
    for number, row in numbered:
        shown_hashes = row.pop(_SHOWN)
        if shown_hashes != (row["hash_a"], row["hash_b"]) and shown_hashes in all_keys:
            raise InputError(
                f"{rows.where(number)}: the answers are not those that key_a and key_b name, as when a sheet is sorted "
                "without its last columns. Undo that, or copy each row's keys back from the exported sheet."
            )
    columns = [name for name in rows.columns if name != _SHOWN]
    return replace(rows, numbered=iter(numbered), columns=columns)
