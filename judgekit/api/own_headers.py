"""Catches a typo in --columns. A job's files share one mapping, so no reader can tell that alone."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from judgekit.errors import InputError, some
from judgekit.formats import grades, outside, responses, votes
from judgekit.formats.headers import Headers, tidy
from judgekit.formats.rows import open_rows
from judgekit.records.base import Record, suggest
from judgekit.records.prompts import Problem
from judgekit.records.sources import is_frame

_SEVERAL = ("votes", "grades", "sources", "responses", "candidates")
_SINGLE = ("baseline", "prompts", "human", "checklist", "test_set", "exclude")
_FIELDS = votes.FIELDS | grades.FIELDS | responses.FIELDS | frozenset(Problem.model_fields)
_DIALECTS = (*outside.VOTES, *outside.GRADES, *outside.RESPONSES, *outside.PROMPTS)


def check_columns(job: Record) -> None:
    """A file that has the field under our name passes, since a job file's later steps read what judgekit wrote."""
    own: dict[str, str] = getattr(job, "columns", {})
    headers, seen = Headers(_FIELDS, responses.ALIASES, own), dict[str, None]()
    for source in _tables(job) if own else ():
        try:
            rows = open_rows(source, headers, _DIALECTS, [])
        except InputError:
            return  # its own reader says what is wrong, or knows names that this one doesn't
        seen |= dict.fromkeys([*sorted(rows.own_names), *(name for name in rows.columns if name not in _FIELDS)])
    for name in sorted(own.keys() - headers.mapped - seen.keys()) if seen else ():
        raise InputError(
            f'--columns maps {name} to "{own[name]}", but no file has that header.{suggest(tidy(own[name]), seen)} '
            f"There are: {some(seen, 20)}."
        )


def _tables(job: Record) -> Iterator[Any]:
    listed = [source for name in _SEVERAL for source in getattr(job, name, ())]
    for name, source in [*(("", each) for each in listed), *((name, getattr(job, name, None)) for name in _SINGLE)]:
        if isinstance(source, Path):
            is_plain_list = name == "exclude" and source.suffix.lower() in (".txt", "")
            yield from [source] * (source.is_file() and not is_plain_list)
        elif is_frame(source) or (isinstance(source, list) and source and not isinstance(source[0], str)):
            yield source
