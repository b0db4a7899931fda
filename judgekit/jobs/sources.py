"""Field types for what a job reads: paths, records or data frames."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, PlainSerializer, ValidationInfo, WithJsonSchema

from judgekit.records.paths import beside_job_file

IN_MEMORY = "<in memory>"


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "shape")


def _source(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str | os.PathLike):
        return beside_job_file(Path(value), info)
    if is_frame(value):
        return value
    if isinstance(value, list | tuple | Iterator):
        rows = list(value)
        if all(isinstance(row, Mapping | BaseModel) for row in rows):
            return rows
    raise ValueError("give a path, a list of records or a data frame.")


def _several(value: Any) -> Any:
    value = list(value) if isinstance(value, Iterator) else value
    is_list = isinstance(value, list | tuple) and not (value and isinstance(value[0], Mapping | BaseModel))
    return value if is_list else [value]


def _pairs(value: Any) -> Any:
    """Read `field=header,field=header`, as typed on a command line."""
    if isinstance(value, Mapping):
        return value
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple):
        return value
    parts = [part.partition("=") for text in texts for part in str(text).split(",") if part.strip()]
    if not all(equals for _, equals, _ in parts):
        raise ValueError("write each entry as ours=yours, with commas between entries.")
    if len({ours.strip() for ours, _, _ in parts}) < len({(ours.strip(), yours.strip()) for ours, _, yours in parts}):
        raise ValueError("one name is given two meanings; rename the column in one of the files instead.")
    return {ours.strip(): yours.strip() for ours, _, yours in parts}


Source = Annotated[
    Any,
    AfterValidator(_source),
    PlainSerializer(lambda source: str(source) if isinstance(source, Path) else IN_MEMORY, when_used="json"),
    WithJsonSchema({"type": "string", "format": "path"}),
]
Sources = Annotated[
    list[Source],
    BeforeValidator(_several),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}),
]
Renames = Annotated[dict[str, str], BeforeValidator(_pairs)]
