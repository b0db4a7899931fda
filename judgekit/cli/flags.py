"""Makes a command's flags from its job's fields, so that flags, YAML keys and Python arguments can't drift apart."""

import inspect
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

ARGUMENTS = ("test_set", "candidates", "sources", "votes", "grades", "responses", "run", "prompts", "name")
"""The first of these that a job has is given without a flag."""
_METAVARS = {
    "judge": "SPEC",
    "checklist": "auto|FILE",
    "rubric": "NAME|FILE",
    "price": "IN,OUT",
    "model": "SPEC",
    "base_url": "URL",
    "ray": "ADDRESS",
    "cutoff": "DATE",
    "budget": "DOLLARS",
    "out": "PATH",
    "columns": "PAIRS",
    "winners": "PAIRS",
}


def parameters(job: type[BaseModel]) -> list[inspect.Parameter]:
    """Values stay text, and absent flags stay None: the job validates them and supplies the defaults."""
    argument = next((name for name in ARGUMENTS if name in job.model_fields), None)
    fields = sorted(job.model_fields.items(), key=lambda entry: job.__mro__.index(_owner(job, entry[0])))
    return [_parameter(job, name, field, name == argument) for name, field in fields]


def _owner(job: type[BaseModel], name: str) -> type:
    return next(kind for kind in job.__mro__ if name in inspect.get_annotations(kind))


def _parameter(job: type[BaseModel], name: str, field: FieldInfo, is_argument: bool) -> inspect.Parameter:
    kind: Any = list[str] if get_origin(field.annotation) is list or name in ("columns", "winners") else str
    text = " ".join((field.description or "").split())
    if type(field.default) in (str, int, float):
        text += f" Default: {field.default}."
    if is_argument:
        info = typer.Argument(help=text, show_default=False, metavar=name.upper() + "..." * (kind is not str))
    else:
        owner = _owner(job, name)
        kind = bool if field.annotation is bool else kind
        info = typer.Option(
            f"--{name.replace('_', '-')}",
            help=text,
            show_default=False,
            metavar="" if kind is bool else _METAVARS.get(name) or _metavar(field),
            rich_help_panel=None if owner is job else (owner.__doc__ or "").split(".")[0],
        )
    if field.is_required():
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=Annotated[kind, info])
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, info]
    )


def _metavar(field: FieldInfo) -> str:
    kind = field.annotation
    while get_args(kind) and get_origin(kind) not in (Literal, dict):
        kind = next(inner for inner in get_args(kind) if inner is not NoneType)
    if get_origin(kind) is Literal:
        return "|".join(map(str, get_args(kind)))
    return {int: "N", float: "X", str: "TEXT"}.get(kind, "JSON" if get_origin(kind) is dict else "FILE")  # type: ignore[arg-type]
