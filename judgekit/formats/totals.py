"""Finds the row in which a spreadsheet sums up the others. Read as data, it would shift every mean."""

import re
from collections.abc import Iterator, Sequence

from judgekit.errors import InputError

_SUMMARY = re.compile(
    r"\W*(?:(?P<total>(?:grand |sub-?)?totals?)|sum|average|avg|mean|overall)(?: scores?)?(?: \(.*\))?\W*", re.I
)
_FIGURE = re.compile(r"[\s$+−-]*\d[\d\s.,%/]*")
_ANSWERS = ("response", "reference", "explanation")

Cells = Iterator[tuple[int, Sequence[str]]]


def refusing_totals(rows: Cells, names: list[str], where: str) -> Cells:
    """A total is refused anywhere. The other words also name tasks and levels, so only when new in the last row."""
    places = [place for place, name in enumerate(names[:3]) if not name.startswith(_ANSWERS)]
    seen: set[tuple[int, str]] = set()
    suspect = None
    for number, cells in rows:
        if found := _summary_word(cells, places):
            suspect = number if found[1]["total"] or (found[0], found[1][0]) not in seen else None
            seen.add((found[0], found[1][0]))
            if found[1]["total"]:
                break
        elif any(cells):
            suspect = None
        yield number, cells
    if suspect:
        raise InputError(
            f"{where} {suspect}: this looks like a total or an average of the other rows. Remove it; if it is data, "
            "use JSONL."
        )


def _summary_word(cells: Sequence[str], places: list[int]) -> tuple[int, re.Match[str]] | None:
    """Such a word and its place, if figures follow it and no real text does."""
    for place in places:
        if place < len(cells) and len(cells[place]) < 40 and (word := _SUMMARY.fullmatch(cells[place])):
            rest = [cell for cell in cells[place + 1 :] if len(cell) > 5 or _FIGURE.fullmatch(cell)]
            return (place, word) if rest and all(map(_FIGURE.fullmatch, rest)) else None
    return None
