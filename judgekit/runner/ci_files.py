"""Marks the files for CI as not finished before anything can go wrong, so that no earlier pass outlives an error."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def mark_unfinished(options: Mapping[str, Any], folder: Path = Path()) -> None:
    """`options` need not be valid. A run that only plans leaves the files alone."""
    if options.get("dry_run") or options.get("export_requests"):
        return
    junit, markdown = (_path(options.get(name), folder) for name in ("junit", "markdown"))
    if junit or markdown:
        from judgekit.results.base import Result  # late, so that a typo without these files is quick
        from judgekit.workflow.ending import write_for_ci

        write_for_ci(Result(incomplete="it stopped before it reached this result; see its log."), junit, markdown)


def _path(value: Any, folder: Path) -> Path | None:
    if value and isinstance(value, str | os.PathLike):
        return folder / Path(value).expanduser()
    return None
