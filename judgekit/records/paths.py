"""Paths, which in a job file are relative to that file."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from judgekit.records.accepted import Accepts


def beside_job_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


def _number_as_name(path: Any) -> Any:
    """YAML reads a folder called 2026 as a number."""
    return str(path) if type(path) is int else path


Location = Annotated[Path, BeforeValidator(_number_as_name), AfterValidator(beside_job_file), Accepts("StrPath")]
