"""Loads judge templates, and keeps untrusted text from acting as instructions."""

import hashlib
from collections.abc import Iterable, Mapping
from importlib.resources import files
from itertools import count
from pathlib import Path

from jinja2 import StrictUndefined, TemplateError, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from judgekit.errors import InputError, some
from judgekit.formats.files import read_text
from judgekit.records.base import suggest

MOST_CHARACTERS = 2**20
_WAYS_TO_LEAVE_OUT = {
    "instructions": "take them out of the rubric.",
    "items": "give no rubric and leave any checklists out with --columns checklist=",
}
_JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def shipped(name: str) -> str:
    return (files("judgekit_data") / "prompts" / f"{name}.jinja").read_text(encoding="utf-8")


class Template:
    def __init__(self, source: str, name: str) -> None:
        self.source, self.name = source.replace("\r\n", "\n").strip(), name
        try:
            self.uses = meta.find_undeclared_variables(_JINJA.parse(self.source))
            self._template = _JINJA.from_string(self.source)
        except TemplateSyntaxError as error:
            raise InputError(f"{name}, line {error.lineno}: {error.message}") from None
        except RecursionError:
            raise InputError(f"{name} is nested too deeply to be a template.") from None

    @classmethod
    def load(cls, path: Path | None, default: str, *, offered: Iterable[str], required: Iterable[str]) -> "Template":
        """The user's template, checked for names that are wrong or absent, or else the shipped one."""
        if path is None:
            return cls(shipped(default), default)
        template, offered = cls(read_text(path, MOST_CHARACTERS), str(path)), sorted(offered)
        if unknown := sorted(template.uses.difference(offered)):
            hint = suggest(unknown[0], offered)
            raise InputError(f'{path}: "{unknown[0]}" is unknown.{hint} It can use {some(offered, 20)}.')
        if absent := sorted(set(required) - template.uses):
            raise InputError(f"{path} never shows the judge {some('{{ ' + name + ' }}' for name in absent)}; add it.")
        return template

    @property
    def own_words(self) -> str:
        """What it says besides its values, statements and comments."""
        return "".join(text for _, kind, text in _JINJA.lex(self.source) if kind == "data")

    def check_shows(self, given: Mapping[str, bool]) -> None:
        """Refuse to judge without something that the user supplied. `given` says which values there are."""
        for name, is_given in given.items():
            if is_given and name not in self.uses:
                way_out = _WAYS_TO_LEAVE_OUT.get(name, f"leave that column out with --columns {name}=")
                raise InputError(
                    f"{self.name} never shows the judge {{{{ {name} }}}}, so it would judge without it. "
                    f"Add that to the template, or {way_out}"
                )

    def render(self, **values: object) -> str:
        try:
            return self._template.render(values).strip()
        except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
            raise InputError(f"{self.name} can't be filled in: {error}") from None


class Fence:
    """Wraps texts in tags that none of them can close or imitate.

    The mark comes from a hash of the texts, in any order, so a request is the same each time and both
    orders of a pair begin alike.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        whole = "\0".join(sorted(texts))
        digest = hashlib.sha256(whole.encode(errors="replace")).hexdigest()
        marks = (hashlib.sha256(f"{digest}{n}".encode()).hexdigest()[:6] for n in count())
        self.mark = next(mark for mark in marks if mark not in whole)

    def __call__(self, name: str, text: str | None) -> str:
        return "" if text is None else f"<{name}-{self.mark}>\n{text}\n</{name}-{self.mark}>"
