"""Catches a typo in --columns. A job's files share one mapping, so no reader can tell that alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from judgekit.errors import InputError, some
from judgekit.formats import grades, outside, responses, votes
from judgekit.formats.headers import Headers, tidy
from judgekit.formats.rows import open_rows
from judgekit.jobs.sources import is_frame
from judgekit.records.base import Record, suggest
from judgekit.records.prompts import Problem

_SEVERAL = ("votes", "grades", "sources", "responses", "candidates")
_SINGLE = ("baseline", "prompts", "human", "checklist", "test_set", "exclude")
_FIELDS = votes.FIELDS | grades.FIELDS | responses.FIELDS | frozenset(Problem.model_fields)
_ALIASES = votes.ALIASES | grades.ALIASES | responses.ALIASES
_DIALECTS = (*outside.VOTES, *outside.GRADES, *outside.RESPONSES, *outside.PROMPTS)


def check_columns(*jobs: Record) -> None:
    """The jobs have one mapping, and each of its headers must be in some file of theirs."""
    own, (found, seen) = _mapping(jobs[0]), _look(jobs)
    for name in sorted(own.keys() - found) if seen else ():
        raise InputError(
            f'--columns maps {name} to "{own[name]}", but no file has that header.{suggest(tidy(own[name]), seen)} '
            f"There are: {some(sorted(seen), 20)}."
        )


def with_its_share(job: Record) -> Record:
    """For a mapping that several steps share: a step keeps the part that is about its own files."""
    found = _look([job])[0]
    return job.model_copy(update={"columns": {name: header for name, header in _mapping(job).items() if name in found}})


def _mapping(job: Record) -> dict[str, str]:
    return getattr(job, "columns", {})


def _look(jobs: Sequence[Record]) -> tuple[set[str], set[str]]:
    """The mapped fields whose headers the files have, and all of their headers."""
    headers, seen = Headers(_FIELDS, _ALIASES, _mapping(jobs[0])), set[str]()
    for source in (source for job in jobs if headers.own for source in _tables(job)):
        try:
            rows = open_rows(source, headers, _DIALECTS, [])
        except InputError:
            return set(headers.own), seen  # its own reader will say what is wrong
        seen |= {name for name in rows.own_names.union(set(rows.columns) - _FIELDS) if name.isprintable()}
    return headers.mapped, seen


def _tables(job: Record) -> Iterator[Any]:
    listed = [("", source) for name in _SEVERAL for source in getattr(job, name, ())]
    for name, source in [*listed, *((name, getattr(job, name, None)) for name in _SINGLE)]:
        if isinstance(source, Path):
            is_plain_list = name == "exclude" and source.suffix.lower() in (".txt", "")
            yield from [source] * (source.is_file() and not is_plain_list)
        elif is_frame(source) or (isinstance(source, list) and source and not isinstance(source[0], str)):
            yield source
