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
        """The split in the file, with any new prompts divided evenly. Ids with one text in `texts` stay together."""
        split = validate(cls, json_rows.read_document(path), str(path)) if path.exists() else cls()
        halves = {"tuning": set(split.tuning), "held_out": set(split.held_out)}
        half_by_text: dict[str, str] = dict(split.texts)
        for text_key, ids in _grouped_by_text(prompt_ids, texts or {}):
            half = half_by_text.get(text_key or "") or _half_for(ids, halves)
            for members in halves.values():
                members -= ids
            halves[half] |= ids
            if text_key:
                half_by_text[text_key] = half
        update = {"tuning": sorted(halves["tuning"]), "held_out": sorted(halves["held_out"]), "texts": half_by_text}
        return split.model_copy(update=update)

    def with_looks(self, raters: list[str]) -> "Split":
        date = datetime.now(UTC).isoformat(timespec="seconds")
        return self.model_copy(update={"looks": [*self.looks, *(Look(rater=rater, date=date) for rater in raters)]})

    def save(self, path: Path) -> None:
        files.write_text(path, self.model_dump_json(indent=1) + "\n")


def _grouped_by_text(prompt_ids: set[str], texts: Mapping[str, str]) -> list[tuple[str | None, set[str]]]:
    """Each text's key with its ids, in an order that is shuffled but fixed. An id without a text is alone."""
    groups: list[tuple[str | None, set[str]]] = []
    ids_by_text: dict[str, set[str]] = {}
    for prompt_id in sorted(prompt_ids, key=text_hash):
        text = texts.get(prompt_id)
        if not text:
            groups.append((None, {prompt_id}))
            continue
        key = prompt_key(text)
        if key not in ids_by_text:
            ids_by_text[key] = set()
            groups.append((key, ids_by_text[key]))
        ids_by_text[key].add(prompt_id)
    return groups


def _half_for(ids: set[str], halves: dict[str, set[str]]) -> str:
    """The half that already has one of these ids, or else the smaller."""
    for half in ("tuning", "held_out"):  # tuning first: it has been seen
        if halves[half] & ids:
            return half
    return min(halves, key=lambda half: len(halves[half]))
