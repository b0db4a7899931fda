"""Finds the row in which a spreadsheet sums up the others. Read as data, it would shift every mean."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judgekit.errors import InputError

_SUMMARY = re.compile(
    r"\W*(?:(?P<total>(?:grand |sub-?)?totals?)|sum|average|avg|mean|overall)(?: scores?)?(?: \(.*\))?\W*", re.I
)
_FIGURE = re.compile(r"[\s$+−-]*\d[\d\s.,%/]*")
_ANSWERS = ("response", "reference", "explanation")

Cells = Iterator[tuple[int, Sequence[str]]]


class _SummaryWord(NamedTuple):
    column: int
    text: str
    is_total: bool


def refusing_totals(rows: Cells, names: list[str], where: str) -> Cells:
    """A total is refused anywhere. The other words also name tasks and levels, so only when new in the last row."""
    columns = [column for column, name in enumerate(names[:3]) if not name.startswith(_ANSWERS)]
    seen: set[_SummaryWord] = set()
    suspect = None
    for number, cells in rows:
        word = _summary_word(cells, columns)
        if word and word.is_total:
            suspect = number
            break
        if word:
            suspect = None if word in seen else number
            seen.add(word)
        elif any(cells):
            suspect = None
        yield number, cells
    if suspect:
        raise InputError(
            f"{where} {suspect}: this looks like a total or an average of the other rows. Remove it; if it is data, "
            "use JSONL."
        )


def _summary_word(cells: Sequence[str], columns: list[int]) -> _SummaryWord | None:
    """The first such word in these columns, if figures follow it and no real text does."""
    for column in columns:
        if column >= len(cells) or len(cells[column]) >= 40:
            continue
        match = _SUMMARY.fullmatch(cells[column])
        if match is None:
            continue
        rest = [cell for cell in cells[column + 1 :] if len(cell) > 5 or _FIGURE.fullmatch(cell)]
        if rest and all(map(_FIGURE.fullmatch, rest)):
            return _SummaryWord(column, match[0], is_total=bool(match["total"]))
        return None
    return None
