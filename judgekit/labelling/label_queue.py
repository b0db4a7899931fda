"""Hands pairs to annotators and keeps their labels. The file is the only record, so a restart resumes."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from judgekit.errors import InputError
from judgekit.formats import cells, files, json_rows
from judgekit.labelling.sample import Drawn, identity, pair_key

Row = dict[str, Any]
WINNERS = {"left": "a", "tie": "tie", "right": "b", "skip": None}
_HELD_SECONDS = 600
"""How long a pair on one person's screen is kept from the others."""


class LabelQueue:
    def __init__(self, sample: list[Drawn], file: Path) -> None:
        self.sample = {drawn.key: drawn for drawn in sample}
        self.file = file
        self._on_screen: dict[str, tuple[str, float]] = {}
        self.rows()  # a broken file is reported now, before anyone starts

    def rows(self) -> list[Row]:
        """A row without a winner is a pair that its rater skipped."""
        if not self.file.exists():
            return []
        _, numbered = json_rows.read_json(self.file)
        rows = [row for _, row in numbered]
        if not all(isinstance(row, dict) for row in rows):
            raise InputError(f"{self.file} must hold one vote on each line.")
        return rows

    @contextmanager
    def _editing(self) -> Iterator[list[Row]]:
        with FileLock(self.file.with_name(f".{self.file.name}.lock")):  # a second server may share the run
            rows = self.rows()
            yield rows
            files.write_text(self.file, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))

    def rater(self, typed: str) -> str:
        """One spelling for each person, or they would count as two who always agree."""
        name = cells.as_id(" ".join(typed.split()))
        if not (0 < len(name) <= 60 and name.isprintable()):
            raise InputError("Type a name of up to 60 characters.")
        known = (*(str(row.get("rater")) for row in self.rows()), *self._on_screen)
        return next((other for other in known if other.lower() == name.lower()), name)

    def next(self, rater: str, first: str | None = None) -> Row:
        """What this person sees now. It holds no model's name and no verdict."""
        rows = [row for row in self.rows() if pair_key(row) in self.sample]
        done = {pair_key(row) for row in rows if row.get("rater") == rater}
        labelled = {pair_key(row) for row in rows if row.get("winner")}
        remaining = [
            key for key, drawn in self.sample.items() if key not in done and (drawn.shared or key not in labelled)
        ]
        state: Row = {"rater": rater, "done": len(done), "left": len(remaining), "pair": None}
        if remaining:
            key = first or self._first_free(remaining, rater)
            self._on_screen[rater] = key, time.monotonic()
            view = self.sample[key].view(rater)
            state["pair"] = {"key": key, **{name: view[name] for name in ("prompt", "guidance", "left", "right")}}
        return state

    def _first_free(self, keys: list[str], rater: str) -> str:
        """Passes over the pairs on other people's screens, unless nothing else is left."""
        now = time.monotonic()
        held = {key for who, (key, since) in self._on_screen.items() if who != rater and now - since < _HELD_SECONDS}
        for key in keys:
            if self.sample[key].shared or key not in held:
                return key
        return keys[0]

    def record(self, rater: str, key: str, choice: str) -> None:
        if key not in self.sample or choice not in WINNERS:
            raise InputError("That pair is not in this sample. Reload the page.")
        drawn = self.sample[key]
        view = drawn.view(rater)
        vote = {name: view[name] for name in identity(drawn.pair)} | {"rater": rater, "rater_kind": "human"}
        with self._editing() as rows:
            rows[:] = [row for row in rows if (row.get("rater"), pair_key(row)) != (rater, key)]
            rows.append(vote | {"winner": WINNERS[choice], "labelled": datetime.now(UTC).isoformat(timespec="seconds")})

    def undo(self, rater: str) -> str | None:
        """Take back this person's last label, and name its pair."""
        with self._editing() as rows:
            for index in reversed(range(len(rows))):
                if rows[index].get("rater") == rater and pair_key(rows[index]) in self.sample:
                    return pair_key(rows.pop(index))
        return None
