"""Finds the final answer in worked text. Where a reader could doubt which answer was meant, it says so."""

import re
import unicodedata
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from string import ascii_uppercase
from typing import TypeVar

from judgekit.measures.numbers import Number, as_number, numbers_in

T = TypeVar("T", bound=Hashable)

_READ_AT_MOST = 20_000
_MARKER = re.compile(
    r"(?P<final>\\boxed|^####(?= ?[-$\d])|<answer>|final answer(?:\s+is\b|\s*(?=[:=\n]))|最终答案[是为]?)"
    r"|(?:answer|correct (?:option|choice))(?:\s+(?:is|would be|must be)\b|\s*(?=[:=]))|答案[是为:]|正解は|答えは",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=。)|\n|</answer>")
_DOUBT = re.compile(
    r"\b(?:could|might|maybe|may|perhaps|possibly|also|actually|wait|alternatively|instead|or|correction)\b|可能|或",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"\b(?:not|never|wrong|incorrect|except|neither|ruled? out|eliminate)\b|n't|不是|不对", re.IGNORECASE
)
_GIVES_UP = re.compile(
    r"\b(?:don't|do not) know|\b(?:cannot|can't|unable to) (?:be )?(?:answer|determine|tell|help)|不知道", re.IGNORECASE
)
# "A" and "I" before a word are English, unless that word is one that follows an option's letter.
_LETTER = re.compile(
    r"(?<![A-Za-z\d'°-])"
    r"(?:[B-HJ-Z]|[AI](?! (?!(?:is|or|and|because|since|as|but|though|could|might|seems)\b)[a-z]))"
    r"(?![A-Za-z\d'+#-])"
)
_BARE_LETTER = re.compile(r"\W*(?:option |choice )?([A-Z])(?:\W*$|[).:]\s)", re.IGNORECASE)


@dataclass(frozen=True)
class Key:
    """A letter among options, a number, or else a text."""

    text: str
    letters: str = ""
    options: tuple[str, ...] = ()

    @property
    def chance(self) -> float | None:
        return 1 / len(self.options) if self.options else None

    def __str__(self) -> str:
        return f"{self.text}) {self.options[ascii_uppercase.index(self.text)]}" if self.options else self.text


@dataclass(frozen=True)
class Reading:
    is_right: bool | None
    """None where the final answer is unclear."""
    found: str


def plain(text: str) -> str:
    """Without the LaTeX and Markdown that dress an answer."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'").replace("{,}", ",")
    text = re.sub(r"\\[dt]?frac\{(-?[\d.]+)\}\{([\d.]+)\}", r"\1/\2", text)
    text = re.sub(r"\\(?:text|mathrm)(?:bf)?\{([^{}]*)\}", r"\1", text).replace("\\times", "×")
    text = re.sub(r"\^\{([-+]?\d+)\}", r"^\1", text)
    return re.sub(r"\\[()\[\]!,]|\\(?=[$%])|\*\*|__|`|\$(?![\d.])", "", text)


def folded(text: str) -> str:
    """Equal for texts that differ in case, spacing, a leading article or the punctuation around them."""
    words = " ".join(text.casefold().split()).strip(" .,;:!?\"'*{}$。“”")
    return re.sub(r"^(?:the|an|a) (?=\w\w)", "", words)


def bare_key(reference: str) -> str:
    """GSM8K and MATH give the key at the end of a worked solution."""
    text = plain(reference).strip()
    if "\\boxed{" in text:
        return _braced(text.rpartition("\\boxed")[2])
    return text.rpartition("####")[2].strip()


def read_answer(response: str, key: Key, *, is_cut: bool = False) -> Reading:
    text = plain(response[-_READ_AT_MOST:]).strip()
    if not text or (is_cut and not _MARKER.search(text)):
        return Reading(False, "no answer")
    if key.letters:
        reading = _decide(text, lambda part: _letters_in(part, key), lambda letter: letter == key.text, _opening)
    elif number := as_number(key.text):
        reading = _decide(text, _results_in, lambda found: found.matches(number), _last_with_a_number)
    else:
        reading = _text(text, key)
    gave_up = reading.is_right is None and reading.found == "no answer" and _GIVES_UP.search(text)
    return Reading(False, "no answer") if gave_up else reading


def _braced(text: str) -> str:
    depth = 0
    for place, character in enumerate(text[:2000]):
        depth += (character == "{") - (character == "}")
        if depth <= 0:
            return text[1:place]
    return text[1:2000]


def _statements(text: str) -> list[tuple[str, str]]:
    """Each statement of an answer, with what follows it. Those called final outrank the rest."""
    markers = list(_MARKER.finditer(text))[-50:]
    found = []
    for marker in [each for each in markers if each["final"]] or markers:
        rest = text[marker.end() :].lstrip(" :=\n")
        said = _braced(rest) if marker[0] == "\\boxed" else _SENTENCE_END.split(rest, 1)[0]
        if marker[0] == "\\boxed" or "\\boxed" not in said:
            found.append((said, rest[len(said) :]))
    return found


def _opening(text: str) -> tuple[str, str]:
    """An option's letter, unannounced, is the answer where it leads the reply and no other leads a line."""
    leading = {match[1].upper() for line in text.splitlines() if (match := _BARE_LETTER.match(line))}
    first = _SENTENCE_END.split(text, 1)[0]
    return (first, text[len(first) :]) if len(leading) == 1 and _BARE_LETTER.match(text) else (text, "")


def _last_with_a_number(text: str) -> tuple[str, str]:
    return next((part for part in reversed(_SENTENCE_END.split(text)) if re.search(r"\d", part)), text), ""


def _decide(
    text: str,
    find: Callable[[str], set[T] | None],
    is_key: Callable[[T], bool],
    unmarked: Callable[[str], tuple[str, str]],
) -> Reading:
    stated = [(said, rest) for said, rest in _statements(text) if find(said) != set()] or [unmarked(text)]
    said, rest = stated[-1]
    found = [find(each) for each, _ in stated]
    if found == [set()]:
        return Reading(None, "no answer")
    answers = {answer for each in found for answer in each or ()}
    doubted = any(_DOUBT.search(part) and (find(part) or answers) - answers for part in _SENTENCE_END.split(rest))
    is_clear = None not in found and len(answers) == 1 and not doubted and not _DENIAL.search(said)
    return Reading(is_key(answers.pop()) if is_clear else None, said.strip())


def _letters_in(text: str, key: Key) -> set[str]:
    """The options that a text names, by letter or in full."""
    by_text = {folded(plain(option)): letter for letter, option in zip(key.letters, key.options, strict=False)}
    if (bare := _BARE_LETTER.fullmatch(text)) and bare[1].upper() in key.letters:
        return {bare[1].upper()}
    named, rest = set(), text
    for option in sorted(filter(None, by_text), key=len, reverse=True):  # "vitamin C" names one option, not two
        if len(option) > 1 or option.upper() not in key.letters:
            rest, times = _as_words(option).subn(" ", rest)
            named |= {by_text[option]} if times else set()
    return named | {letter for letter in _LETTER.findall(rest) if letter in key.letters}


def _as_words(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z\d])(?<!\d[.,]){re.escape(text)}(?![a-z\d]|[.,]\d)", re.IGNORECASE)


def _results_in(text: str) -> set[Number] | None:
    """In a sum, the result is what follows the last equals sign."""
    found = numbers_in(text if _DOUBT.search(text) else text.rpartition("=")[2])
    return None if found is None else set({number.value: number for number in found}.values())


def _text(text: str, key: Key) -> Reading:
    """An exact match, or else wrong only where the key is nowhere in the answer."""
    expected, stated = folded(key.text), _statements(text) or [(text, "")]
    said, rest = stated[-1]
    if folded(text) == expected or (
        len({folded(each) for each, _ in stated}) == 1 and not _DOUBT.search(rest) and _says(said, expected)
    ):
        return Reading(True, said.strip())
    is_mentioned = _as_words(expected).search(" ".join(f"{said} {rest if _DOUBT.search(rest) else ''}".split()))
    is_open = is_mentioned or any(folded(each) == expected for each, _ in stated)
    return Reading(None if is_open else False, said.strip())


def _says(said: str, expected: str) -> bool:
    if folded(said).replace(" ", "") == expected.replace(" ", ""):
        return True
    if _DOUBT.search(said):
        return False
    if expected in ("yes", "no", "true", "false"):
        return folded(re.split(r"[,.;:!\n]", said, maxsplit=1)[0]) == expected
    is_one_claim = len(_SENTENCE_END.split(said.strip())) == 1 and not _DENIAL.search(said)
    return is_one_claim and folded(re.split(r"\b(?:is|was|are|were)\b|是", said)[-1]) == expected
