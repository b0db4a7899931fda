"""Lists everything that a user's program may rely on. Run it to add what is new to surface.txt; it removes nothing.

uv run python -m tests.promises.surface
"""

import inspect
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer
from pydantic import BaseModel

import judgekit
from judgekit.cli import app
from judgekit.reporting.result import Result

RELEASED = Path(__file__).with_name("surface.txt")


def released():
    """A line of the file is a subject, then each thing that is promised of it."""
    lines = (line.split() for line in RELEASED.read_text(encoding="utf-8").splitlines())
    return {(subject, promise) for subject, *promises in lines for promise in promises}


def current():
    found = set()
    for module in (judgekit, judgekit.jobs, judgekit.results):
        for name in module.__all__:
            found |= {(module.__name__, name), *_of(name, getattr(module, name))}
    for name, command in typer.main.get_command(app).commands.items():
        for parameter in command.params:
            is_flag = parameter.opts[0].startswith("-")
            found |= _maybe_optional(
                f"command:{name}", parameter.opts[0] if is_flag else parameter.name, parameter.required
            )
    return found


def _maybe_optional(subject, name, required):
    return {(subject, name)} | (set() if required else {(subject, f"{name}?")})


def _of(name, thing):
    if inspect.isfunction(thing):
        for place, parameter in enumerate(inspect.signature(thing).parameters.values()):
            is_required = parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD
            position = f"{place}:" * (parameter.kind is parameter.POSITIONAL_OR_KEYWORD)
            yield from _maybe_optional(f"{name}()", position + parameter.name, is_required)
    elif inspect.isclass(thing) and issubclass(thing, BaseModel):
        yield from _fields(thing, takes_input=not issubclass(thing, Result))
    elif inspect.isclass(thing):
        yield from ((name, f"is:{base.__name__}") for base in thing.__mro__[1:-1])
    if thing is Result:
        yield from ((name, method) for method in ("exit_code", "to_frame", "to_pandas") if hasattr(thing, method))


def _fields(kind, *, takes_input):
    """Nested records are named by their class, and a result's fields are its JSON keys."""
    kind.model_rebuild()
    for name, field in kind.model_fields.items():
        yield from _maybe_optional(kind.__name__, name, field.is_required() or not takes_input)
        for inner in _within(field.annotation):
            if inspect.isclass(inner) and issubclass(inner, BaseModel):
                yield kind.__name__, f"{name}={inner.__name__}"
                yield from _fields(inner, takes_input=takes_input)
            elif get_origin(inner) is Literal:
                yield from ((kind.__name__, f"{name}={str(choice).replace(' ', '_')}") for choice in get_args(inner))


def _within(annotation):
    yield annotation
    for inner in get_args(annotation):
        yield from _within(inner)


if __name__ == "__main__":
    subjects = {}
    for subject, promise in sorted(current() | (released() if RELEASED.exists() else set())):
        subjects.setdefault(subject, []).append(promise)
    RELEASED.write_text("".join(f"{subject} {' '.join(own)}\n" for subject, own in subjects.items()), encoding="utf-8")
