"""Turns a file's own headers into field names."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from judgekit.errors import InputError

_BREAKS = re.compile(r"[\s\-_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def tidy(header: object) -> str:
    """`Prompt ID`, ` prompt-id` and `promptId?` are all `prompt_id`."""
    return _BREAKS.sub("_", _CAMEL.sub("_", str(header).strip("\ufeff\u200b")).lower()).strip("_").rstrip("?_")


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
        names = [tidy(header) for header in headers]
        theirs = {tidy(header): name for name, header in self.own.items() if tidy(header) in names}
        displaced = set(theirs.values())
        self.mapped.update(displaced)
        names = [theirs.get(name) or (f"unused_{name}" if name in displaced else name) for name in names]
        for name in {*self.fields, *self.aliases}.intersection(names):
            if names.count(name) > 1:
                raise InputError(f'{where}: two columns are called "{name}"; rename or remove one.')
        first = {name: place for place, name in reversed(list(enumerate(names, 1)))}
        return [name if name and first[name] == place else f"{name}_{place}" for place, name in enumerate(names, 1)]

    def resolved(self, names: Iterable[str]) -> list[str]:
        resolved = list(names)
        for alias, name in self.aliases.items():
            if alias in resolved and name not in resolved:
                resolved[resolved.index(alias)] = name
        return resolved
