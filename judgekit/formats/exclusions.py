"""Reads a list of prompts to leave out."""

import re
from pathlib import Path

from judgekit.errors import InputError
from judgekit.formats import cells, files
from judgekit.formats.headers import Headers
from judgekit.formats.responses import ID_ALIASES
from judgekit.formats.rows import open_rows
from judgekit.jobs.reading import OwnHeaders

_COMMENT = re.compile(r"(?<!\S)#|#(?!\S)")
"""A # inside a word, as in `task#3`, is part of the id."""


def read_exclusions(path: Path | None, headers: OwnHeaders, warnings: list[str]) -> dict[str, str]:
    """Prompt ids with their reasons: a table, or a text file with an id on each line and any reason after a #."""
    if path is None:
        return {}
    if path.suffix.lower() in (".txt", ""):
        lines = (_COMMENT.split(line, maxsplit=1) for line in files.read_lines(path))
        return {cells.as_id(name): "".join(reason).strip() for name, *reason in lines if cells.as_id(name)}
    aliases = ID_ALIASES | {"task_id": "prompt_id", "id": "prompt_id"}
    rows = open_rows(path, Headers(frozenset({"prompt_id", "reason"}), aliases, headers.columns), (), warnings)
    if "prompt_id" not in rows.columns:
        raise rows.lacks('"prompt_id" column', "prompt_id")
    reasons = {}
    for number, row in rows.numbered:
        if cells.is_blank(row.get("prompt_id")):
            raise InputError(f"{rows.where(number)}: prompt_id is missing; name the prompt to leave out.")
        reasons[cells.as_id(row["prompt_id"])] = cells.as_text(row.get("reason"))
    return reasons
