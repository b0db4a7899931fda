"""Turns a file's own headers into field names."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from judgekit.errors import InputError

_BREAKS = re.compile(r"[\s\-_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def tidy(header: object) -> str:
    """`Prompt ID`, ` prompt-id` and `promptId?` are all `prompt_id`."""
    text = str(header).strip("\ufeff\u200b")
    text = _CAMEL.sub("_", text).lower()
    return _BREAKS.sub("_", text).strip("_").rstrip("?_")


@dataclass(frozen=True)
class Headers:
    """The fields that a kind of file holds, other common names for them, and the user's own."""

    fields: frozenset[str]
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other name to field, the likeliest first. One is used only where the field itself is absent."""
    own: Mapping[str, str] = field(default_factory=dict)
    """Field to the user's header."""
    mapped: set[str] = field(default_factory=set)
    """The fields of `own` whose header has turned up so far."""

    def known(self, cells: Iterable[object]) -> int:
        """How much a row looks like the header row."""
        return len(self.recognised(cells))

    def recognised(self, cells: Iterable[object]) -> set[str]:
        names = {tidy(cell) for cell in cells if len(str(cell)) < 200}
        return names & {*self.fields, *self.aliases, *map(tidy, self.own.values())}

    def tidied(self, headers: Iterable[object], where: str) -> list[str]:
        """Tidy names, with the user's own headers turned into fields."""
        names = self._with_user_headers([tidy(header) for header in headers])
        for name in {*self.fields, *self.aliases}.intersection(names):
            if names.count(name) > 1:
                raise InputError(f'{where}: two columns are called "{name}"; rename or remove one.')
        # A blank or repeated name gets its column's number.
        distinct, seen = [], set()
        for column, name in enumerate(names, 1):
            distinct.append(name if name and name not in seen else f"{name}_{column}")
            seen.add(name)
        return distinct

    def _with_user_headers(self, names: list[str]) -> list[str]:
        field_by_header = {tidy(header): name for name, header in self.own.items() if tidy(header) in names}
        mapped_fields = set(field_by_header.values())
        self.mapped.update(mapped_fields)
        renamed = []
        for name in names:
            if name in field_by_header:
                renamed.append(field_by_header[name])
            elif name in mapped_fields:  # the user chose another column for this field
                renamed.append(f"unused_{name}")
            else:
                renamed.append(name)
        return renamed

    def resolved(self, names: Iterable[str]) -> list[str]:
        resolved = list(names)
        for alias, name in self.aliases.items():
            if alias in resolved and name not in resolved:
                resolved[resolved.index(alias)] = name
        return resolved
