"""The exceptions that judgekit raises. The command line shows them without a traceback."""

from collections.abc import Iterable
from typing import Any


class JudgekitError(Exception):
    """The base of every error that judgekit raises on purpose."""

    exit_code = 3
    result: Any = None
    """What was measured before it, if anything."""


class InputError(JudgekitError):
    """A file, job or argument is wrong. The message says where, what, and how to fix it."""

    exit_code = 2


class ProviderError(JudgekitError):
    """A model can't be used and trying again won't help: a bad key, an unknown model, no credit."""


class StorageError(JudgekitError):
    """Replies or results can't be saved or read back."""


class IncompleteError(JudgekitError):
    """A run stopped early or too much of it failed. `result` holds what was measured."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


def some(items: Iterable[object], most: int = 8) -> str:
    """The first few items for a message, with a count of the rest."""
    texts = [shorten(str(item)) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def shorten(text: str, most: int = 120) -> str:
    line = " ".join(text[: most * 4].split())
    return line if len(line) <= most else line[: most - 1] + "…"


def count(number: int, noun: str) -> str:
    """A number and a noun that has a regular plural."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
