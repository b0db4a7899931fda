"""Rubrics: those that ship with judgekit, and users' own YAML files."""

from importlib.resources import as_file, files
from pathlib import Path

from judgekit.errors import InputError, some
from judgekit.formats.yaml_files import read_yaml
from judgekit.records.base import suggest, validate
from judgekit.records.grades import Rubric


def shipped_rubrics() -> list[str]:
    names = (entry.name for entry in (files("judgekit_data") / "rubrics").iterdir())
    return sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml"))


def load_rubric(source: Rubric | Path | str | None) -> Rubric | None:
    if source is None or isinstance(source, Rubric):
        return source
    if isinstance(source, Path):
        return validate(Rubric, {"name": source.stem, **read_yaml(source)}, str(source))
    name, names = source.lower().replace("_", "-"), shipped_rubrics()
    if name not in names:
        raise InputError(
            f'No shipped rubric is called "{source}".{suggest(name, names)} Use {some(names, 20)}, or a .yaml file.'
        )
    with as_file(files("judgekit_data") / "rubrics" / f"{name}.yaml") as path:
        return load_rubric(path)
