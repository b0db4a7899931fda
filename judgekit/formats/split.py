"""A saved split of the prompts into a half to tune on and a half to hold out, with a count of the looks."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from judgekit.formats import files, json_rows
from judgekit.records.base import Record, validate
from judgekit.records.text import prompt_key, text_hash


class Look(Record):
    rater: str
    date: str


class Split(Record):
    format: Literal[1] = 1
    tuning: list[str] = []
    held_out: list[str] = []
    texts: dict[str, Literal["tuning", "held_out"]] = {}
    """The half of each prompt's text, by its hash, so that it can't reach the other under a new id."""
    looks: list[Look] = []

    @classmethod
    def covering(cls, path: Path, prompt_ids: set[str], texts: Mapping[str, str] | None = None) -> "Split":
        """The split in the file, with any new prompts dealt evenly. Ids that have one text in `texts` stay together."""
        split = validate(cls, json_rows.read_document(path), str(path)) if path.exists() else cls()
        halves = {"tuning": set(split.tuning), "held_out": set(split.held_out)}
        groups: dict[tuple[str | None, str], set[str]] = {}
        for name in sorted(prompt_ids, key=text_hash):
            text = (texts or {}).get(name)
            groups.setdefault((prompt_key(text), "") if text else (None, name), set()).add(name)
        by_text: dict[str, str] = dict(split.texts)
        for (key, _), names in groups.items():
            earlier = (half for half, held in halves.items() if held & names)  # tuning first: it has been seen
            half = by_text.get(key or "") or next(earlier, None) or min(halves, key=lambda half: len(halves[half]))
            for held in halves.values():
                held -= names
            halves[half] |= names
            by_text |= {key: half} if key else {}
        return split.model_copy(update={half: sorted(held) for half, held in halves.items()} | {"texts": by_text})

    def with_looks(self, raters: list[str]) -> "Split":
        date = datetime.now(UTC).isoformat(timespec="seconds")
        return self.model_copy(update={"looks": [*self.looks, *(Look(rater=rater, date=date) for rater in raters)]})

    def save(self, path: Path) -> None:
        files.write_text(path, self.model_dump_json(indent=1) + "\n")
