"""Makes a command's flags from its job's fields, so that flags, YAML keys and Python arguments can't drift apart."""

import inspect
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from judgekit.jobs.base import Job
from judgekit.runner.signatures import fields_in_order, owner

_METAVARS = {
    "judge": "SPEC",
    "gate": "RULE",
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


def parameters(job: type[Job]) -> list[inspect.Parameter]:
    """Values stay text, and absent flags stay None: the job validates them and supplies the defaults."""
    return [_parameter(job, name) for name in fields_in_order(job)]


def _parameter(job: type[Job], name: str) -> inspect.Parameter:
    field = job.model_fields[name]
    kind: Any = str
    if field.annotation is bool:
        kind = bool
    elif get_origin(field.annotation) is list or name in ("columns", "winners"):
        kind = list[str]
    text = " ".join((field.description or "").split())
    if type(field.default) in (str, int, float):
        text += f" Default: {field.default}."
    if name == job.argument:
        info = typer.Argument(
            help=text, show_default=False, metavar=name.upper() if kind is str else f"{name.upper()}..."
        )
    else:
        group = owner(job, name)
        info = typer.Option(
            f"--{name.replace('_', '-')}",
            help=text,
            show_default=False,
            metavar="" if kind is bool else _METAVARS.get(name) or _metavar(field),
            rich_help_panel=None if group is job else (group.__doc__ or "").split(".")[0],
        )
    if field.is_required() or (name == "out" and job.keeps_a_run):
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
