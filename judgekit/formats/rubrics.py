"""Rubrics: those that ship with judgekit, and users' own YAML files."""

import re
from collections import Counter
from collections.abc import Sequence
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from judgekit.errors import InputError, some
from judgekit.formats import cells
from judgekit.formats.yaml_files import read_yaml
from judgekit.records.base import suggest, validate
from judgekit.records.grades import ANSWER_KEY, Rubric


def shipped_rubrics() -> list[str]:
    names = (entry.name for entry in (files("judgekit_data") / "rubrics").iterdir())
    return sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml"))


def load_rubrics(sources: Sequence[Rubric | Path | str]) -> Rubric | None:
    """Several rubrics become one. An id that they share gets each rubric's name before it."""
    rubrics = [load_rubric(source, beside_others=len(sources) > 1) for source in sources]
    if len(rubrics) < 2:
        return rubrics[0] if rubrics else None
    names = [rubric.name for rubric in rubrics]
    if len(set(names)) < len(names):
        raise InputError(f"Two of the rubrics have one name: {some(names)}. Give each once, and each its own name.")
    if is_answer_key(sources):
        raise InputError("An answer key gives right or wrong, so it can't be combined with other rubrics.")
    uses = Counter(item.id.upper() for rubric in rubrics for item in rubric.items)
    items, instructions = [], []
    for rubric in rubrics:
        prefix = re.sub(r"\W+", "_", rubric.name)
        own = [
            item.model_copy(update={"id": f"{prefix}_{item.id}"}) if uses[item.id.upper()] > 1 else item
            for item in rubric.items
        ]
        items += own
        judged = [item.id for item in own if not item.check]
        if rubric.instructions.strip() and judged:
            instructions.append(f"For the questions {', '.join(judged)}: {rubric.instructions.strip()}")
    fields = {
        "name": " + ".join(names),
        "instructions": "\n\n".join(instructions),
        "needs": sorted({name for rubric in rubrics for name in rubric.needs}),
        "balanced": any(rubric.balanced for rubric in rubrics),
        "items": items,
    }
    joined = validate(Rubric, fields, "the rubrics together")
    if any(rubric.balanced and rubric.categories != joined.categories for rubric in rubrics):
        raise InputError("A balanced rubric can't be combined with items that are only for other categories.")
    return joined


def is_answer_key(sources: Sequence[Rubric | Path | str]) -> bool:
    return any(isinstance(source, str) and load_rubric(source).name == ANSWER_KEY for source in sources)


def load_rubric(source: Rubric | Path | str, *, beside_others: bool = False) -> Rubric:
    """Beside other rubrics, a file may hold nothing but faults."""
    if isinstance(source, Rubric):
        return source
    if isinstance(source, Path):
        fields = {name: value for name, value in read_yaml(source).items() if value is not None}
        if isinstance(fields.get("items"), list):
            fields["items"] = [_tidied(item) for item in fields["items"]]
        return validate(Rubric, {"name": source.stem, **fields}, str(source), {"beside_others": beside_others})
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
