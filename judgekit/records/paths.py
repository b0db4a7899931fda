"""Paths, which in a job file are relative to that file."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ValidationInfo


def beside_job_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


Location = Annotated[
    Path, BeforeValidator(lambda path: str(path) if type(path) is int else path), AfterValidator(beside_job_file)
]
