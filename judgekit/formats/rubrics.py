"""Rubrics: those that ship with judgekit, and users' own YAML files."""

from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from judgekit.errors import InputError, some
from judgekit.formats import cells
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
        fields = {name: value for name, value in read_yaml(source).items() if value is not None}
        if isinstance(fields.get("items"), list):
            fields["items"] = [_tidied(item) for item in fields["items"]]
        return validate(Rubric, {"name": source.stem, **fields}, str(source))
    name, names = source.lower().replace("_", "-"), shipped_rubrics()
    if name not in names:
        raise InputError(
            f'No shipped rubric is called "{source}".{suggest(name, names)} Use {some(names, 20)}, or a .yaml file.'
        )
    with as_file(files("judgekit_data") / "rubrics" / f"{name}.yaml") as path:
        return load_rubric(path)


def _tidied(item: Any) -> Any:
    """Ids and categories are spelled as the readers of prompts and grades spell them, so that they match."""
    if not isinstance(item, dict):
        return item
    return item | {name: cells.as_id(item[name]) for name in ("id", "only") if isinstance(item.get(name), str)}
