"""Catches a typo in --columns. A job's files share one mapping, so no reader can tell that alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from judgekit.errors import InputError, some
from judgekit.formats import grades, outside, responses, votes
from judgekit.formats.headers import Headers, tidy
from judgekit.formats.rows import OPENED, open_rows
from judgekit.jobs.sources import is_frame
from judgekit.records.base import Record, suggest
from judgekit.records.prompts import Problem

J = TypeVar("J", bound=Record)

_SEVERAL = ("votes", "grades", "sources", "responses", "candidates")
_SINGLE = ("baseline", "prompts", "human", "checklist", "test_set", "exclude")
_FIELDS = votes.FIELDS | grades.FIELDS | responses.FIELDS | frozenset(Problem.model_fields)
_ALIASES = votes.ALIASES | grades.ALIASES | responses.ALIASES
_DIALECTS = (*outside.VOTES, *outside.GRADES, *outside.RESPONSES, *outside.PROMPTS)


@contextmanager
def checking_columns(job: Record) -> Iterator[None]:
    """Read the job's sources inside this. They are looked at again only to explain what went wrong."""
    opened: list[Headers] = []
    token = OPENED.set(opened)
    try:
        yield
    except InputError:
        check_columns(job)  # a mistyped header is the likelier cause
        raise
    finally:
        OPENED.reset(token)
    if _mapping(job).keys() - {name for headers in opened for name in headers.mapped}:
        check_columns(job)


def check_columns(*jobs: Record) -> None:
    """The jobs have one mapping, and each of its headers must be in some file of theirs."""
    mapping = _mapping(jobs[0])
    if not mapping:
        return
    found, seen = _look(jobs)
    if seen and (absent := sorted(mapping.keys() - found)):
        header = mapping[absent[0]]
        raise InputError(
            f'--columns maps {absent[0]} to "{header}", but no file has that header.{suggest(tidy(header), seen)} '
            f"There are: {some(sorted(seen), 20)}."
        ) from None


def with_its_share(job: J) -> J:
    """For a mapping that several steps share: a step keeps the part that is about its own files."""
    found = _look([job])[0]
    columns: dict[str, str] = getattr(job, "columns", {})
    share = {name: header for name, header in columns.items() if name in found or not header}
    return job.model_copy(update={"columns": share})


def _mapping(job: Record) -> dict[str, str]:
    """Without the fields that are left out, which have no header."""
    return {name: header for name, header in getattr(job, "columns", {}).items() if header}


def _look(jobs: Sequence[Record]) -> tuple[set[str], set[str]]:
    """The mapped fields whose headers the files have, and all of their headers."""
    headers, seen = Headers(_FIELDS, _ALIASES, _mapping(jobs[0])), set[str]()
    for source in (source for job in jobs for source in _tables(job)):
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
            if source.is_file() and not is_plain_list:
                yield source
        elif is_frame(source) or (isinstance(source, list) and source and not isinstance(source[0], str)):
            yield source
