"""How a command's result leaves it: in the files for CI, and as an error if it is incomplete."""

from pathlib import Path
from typing import TypeVar

from judgekit.errors import IncompleteError
from judgekit.formats import files
from judgekit.jobs.gating import Checking
from judgekit.records.base import Record
from judgekit.reporting.ci import as_junit, as_markdown
from judgekit.results.base import Result

R = TypeVar("R", bound=Result)


def write_for_ci(result: Result, junit: Path | None, markdown: Path | None) -> None:
    if junit:
        files.write_text(junit, as_junit(result))
    if markdown:
        files.write_text(markdown, as_markdown(result))


def finished(result: R, options: Record) -> R:
    """Raises if the run is incomplete, so that a script can't take part for whole."""
    if isinstance(options, Checking):
        write_for_ci(result, options.junit, options.markdown)
    if result.incomplete:
        raise IncompleteError(result.incomplete, result)
    return result
