"""A saved split of the prompts into a half to tune on and a half to hold out, with a count of the looks."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from judgekit.formats import files, json_rows
from judgekit.records.base import Record, validate
from judgekit.records.text import text_hash


class Look(Record):
    rater: str
    date: str


class Split(Record):
    format: Literal[1] = 1
    tuning: list[str] = []
    held_out: list[str] = []
    looks: list[Look] = []

    @classmethod
    def covering(cls, path: Path, prompt_ids: set[str]) -> "Split":
        """The split in the file, with any new prompts dealt evenly. A prompt never changes halves."""
        split = validate(cls, json_rows.read_document(path), str(path)) if path.exists() else cls()
        tuning, held_out = list(split.tuning), list(split.held_out)
        for name in sorted(prompt_ids.difference(tuning, held_out), key=text_hash):
            min(tuning, held_out, key=len).append(name)
        return split.model_copy(update={"tuning": tuning, "held_out": held_out})

    def with_looks(self, raters: list[str]) -> "Split":
        date = datetime.now(UTC).isoformat(timespec="seconds")
        return self.model_copy(update={"looks": [*self.looks, *(Look(rater=rater, date=date) for rater in raters)]})

    def save(self, path: Path) -> None:
        files.write_text(path, self.model_dump_json(indent=1) + "\n")
