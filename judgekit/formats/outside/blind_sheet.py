"""Our own sheet for labelling. It names no model: each answer's hash says whose it is."""

from collections.abc import Iterator

from judgekit.formats.rows import dialect
from judgekit.formats.sheets import Row

_MARK = "#"
"""Keeps a spreadsheet from taking a hash such as 12e4 for a number."""
_KEYS = {"prompt_id": "prompt_key", "hash_a": "key_a", "hash_b": "key_b"}


def sheet_row(view: Row, rater: str | None) -> Row:
    """`view` is a pair as people are shown it."""
    return {
        **({"rater": rater} if rater else {}),
        "task": view["prompt"],
        "guidance": view["guidance"],
        "a": view["left"],
        "b": view["right"],
        "winner": "",
        **keys(view),
    }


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
        **{ours: str(row[theirs]).strip().removeprefix(_MARK) for ours, theirs in _KEYS.items()},
    }
