"""Finds the final answer in worked text. Where a reader could doubt which answer was meant, it says so."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from fractions import Fraction
from string import ascii_uppercase
from typing import TypeVar

from judgekit.measures.notation import braced, folded, plain
from judgekit.measures.numbers import Number, as_number, numbers_in, values_in

T = TypeVar("T", bound=Hashable)
Statement = tuple[str, str]
"""What is given as the answer, and the text after it."""


def _words(english: str, other: str = "(?!)") -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b|{other}", re.IGNORECASE)


_READ_AT_MOST = 20_000
_MARKER = re.compile(
    r"(?P<final>\\boxed|^####(?= ?[-$\d](?!\d*[.)] ))|<answer>|final answer(?:\s+is\b|(?= ?[:=\n]))|最终答案[是为]?)"
    r"|(?:answer(?: to th\w+ question)?|(?:correct|best|right) (?:option|choice))"
    r"(?:\s+(?:is|(?:would|must|should) be)\b|\"?(?= ?[:=]))|^#* ?answer(?: -(?= )|$)|答案[是为:]|故选|正解は|答えは"
    r"|(?<![\w(])(?=\(?(?-i:[A-Z])\)? is (?:the )?(?:correct|right|best)\b(?! that))",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[MDS][rst]\.)(?<!Mrs\.)\s+|(?<=。)|\n|</answer>")
_DOUBT = _words("could|might|maybe|(?-i:may)|perhaps|possibly|also|alternatively|or", "可能|或")
_DENIAL = _words(
    "not|never|wrong|incorrect|false|except|neither|ruled? out|eliminate|mistake|other than", "n't|不是|不对"
)
_SUPPOSED = _words(
    "if|suppose|assum(?:e|ing)|whether|tempting|wrong|incorrect|anything but|worst|least", r"如果|假设|\?$"
)
_SECOND_THOUGHT = _words("wait|actually|hmm+|instead|correction|re-?(?:check|do|consider)|no(?=[,.])", "等等")
_RETRACTION = _words("sorry|oops|I meant|contradiction|th(?:at|is)(?:'s| is| was) (?:wrong|incorrect|not right)")
_CONCLUSION = _words("so|therefore|thus|hence|total", "=|所以|因此")
_REASON = re.compile(r" (?:because|since)\b|, (?:as|which|not)\b|(?<=\d) \((?=.*\d)|因为")
_ASIDE = re.compile(r"\W*(?:(?:double.|to )?check|verif|note\b|let me know|this is because|验证)", re.IGNORECASE)
_GIVES_UP = _words("(?:don't|do not) know|(?:cannot|can't|unable to) (?:be )?(?:answer|determine|tell|help)", "不知道")
_STEP = re.compile(r"^#* ?(?:step \d+[.:)]?|\d\d?[.)](?= ))", re.IGNORECASE | re.MULTILINE)
# "A" and "I" before a word are English, unless that word is one that follows an option's letter.
_LETTER = re.compile(
    r"(?<![A-Za-z\d'°-])"
    r"(?:[B-HJ-Z]|[AI](?! (?!(?:is|or|and|because|since|as|but|though|could|might|seems)\b)[a-z]))"
    r"(?![A-Za-z\d'+#-])"
)
_BARE_LETTER = re.compile(r"\W{0,9}(?:option |choice )?([A-Z])(?:\W*$|[).:]\s)", re.IGNORECASE)
_CUE = _words("is|was|are|were|be|it's|choose|pick|select|go with|so|therefore|thus", "=|是|选")
_TRUTH = {"yes": True, "true": True, "no": False, "false": False}


@dataclass(frozen=True)
class Key:
    """A letter among options, a number, or else a text."""

    text: str
    letters: str = ""
    options: tuple[str, ...] = ()
    given: frozenset[Fraction] = frozenset()
    """The question's own numbers, which an answer often repeats beside its result."""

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


def read_answer(response: str, key: Key, *, is_cut: bool = False) -> Reading:
    response = response[-_READ_AT_MOST:]
    text = plain(response).strip()
    if not text or (is_cut and not _MARKER.search(text)):
        return Reading(False, "no answer")
    if key.letters:
        reading = _choice(text, key)
    elif number := as_number(key.text):
        last = next((line for line in reversed(response.splitlines()) if re.search(r"\d", line)), "")
        reading = _number(text, number, key.given, values_in(plain(" , ".join(last.split("**")[1::2]))))
    else:
        reading = _text(text, key)
    gave_up = reading.is_right is None and reading.found == "no answer" and _GIVES_UP.search(text)
    return Reading(False, "no answer") if gave_up else reading


def _statements(text: str) -> list[Statement]:
    """Those called final outrank the rest, and one that is only supposed is none."""
    markers = [
        marker
        for marker in list(_MARKER.finditer(text))[-50:]
        if marker["final"] or not _SUPPOSED.search(re.split(r"[.,;:\n]", text[: marker.start()][-60:])[-1])
    ]
    found = []
    for marker in [each for each in markers if each["final"]] or markers:
        rest = text[marker.end() :].lstrip(" :=\n")
        said = braced(rest) if marker[0] == "\\boxed" else _SENTENCE_END.split(rest, 1)[0]
        if marker[0] == "\\boxed" or "\\boxed" not in said:
            found.append((said, rest[len(said) + (marker[0] == "\\boxed") :]))
    return found


def _claim(said: str) -> str:
    """Without the reason given for it, unless that hedges."""
    return said if _DOUBT.search(said) or _SECOND_THOUGHT.search(said) else _REASON.split(said, 1)[0] or said


def _decide(
    stated: list[Statement],
    find: Callable[[str], set[T] | None],
    is_key: Callable[[T], bool | None],
    own_words: Callable[[str], str] = str,
) -> Reading:
    said, rest = stated[-1]
    found = [find(each) for each, _ in stated]
    if found == [set()]:
        return Reading(None, "no answer")
    answers, is_rethinking = {answer for each in found for answer in each or ()}, False
    is_clear = None not in found and len(answers) == 1 and not _DENIAL.search(own_words(said))
    for part in _SENTENCE_END.split(rest)[:200]:
        is_rethinking = is_rethinking or bool(_SECOND_THOUGHT.search(part))
        if is_rethinking or _DOUBT.search(part):
            is_clear = is_clear and (other := find(part)) is not None and other <= answers
    return Reading(is_key(answers.pop()) if is_clear and not _RETRACTION.search(rest) else None, said.strip())


def _choice(text: str, key: Key) -> Reading:
    by_text = {folded(plain(option)): letter for letter, option in zip(key.letters, key.options, strict=False)}
    spelled = [
        (_as_words(option), by_text[option])
        for option in sorted(filter(None, by_text), key=len, reverse=True)  # "vitamin C" names one option, not two
        if len(option) > 1 or option.upper() not in key.letters
    ]

    def own_words(part: str) -> str:
        for pattern, letter in spelled:
            part = pattern.sub(f"({letter})", part)
        return part

    def named(part: str) -> set[str]:
        bare = _BARE_LETTER.fullmatch(part)
        return {bare[1].upper()} & {*key.letters} if bare else {*_LETTER.findall(own_words(part))} & {*key.letters}

    def is_option(part: str) -> bool:
        """It is a letter, an option's text or both, and nothing more."""
        return bool(named(part)) and not re.search(r"\w\w", re.sub("(?i)option|choice|the |です", "", own_words(part)))

    stated = [(said, rest) for said, rest in _statements(text) if named(said)]
    first, *_, last = _SENTENCE_END.split(text) * 2
    leading = {match[1].upper() for line in text.splitlines() if (match := _BARE_LETTER.match(line))}
    line, ending = text.rpartition("\n")[2], _CUE.split(last)[-1]
    is_hedged = _DOUBT.search(own_words(last)) or _DENIAL.search(own_words(last)) or _SUPPOSED.search(last)
    if not stated and len(leading) <= 1:  # several would be a walk through the options
        if _BARE_LETTER.match(text) or is_option(first):
            stated = [(text, "") if is_option(text) else (first, text[len(first) :])]
        if is_option(line) or (is_option(ending) and not is_hedged):
            stated.append((line if is_option(line) else ending, ""))
    if not stated:
        return Reading(None, text if named(text) else "no answer")
    return _decide([(_claim(said), rest) for said, rest in stated], named, lambda letter: letter == key.text, own_words)


def _as_words(text: str) -> re.Pattern[str]:
    """Not as part of a longer word, number or formula."""
    return re.compile(rf"(?<![a-z\d/^√-])(?<!\d[.,]){re.escape(text)}(?![a-z\d/^%\\]|[.,]\d)", re.IGNORECASE)


def _number(text: str, key: Number, given: frozenset[Fraction], bold: frozenset[Fraction]) -> Reading:
    def results(part: str) -> set[Number] | None:
        """What follows the last equals sign. Of several in prose: the bold one, or the one not in the question."""
        is_hedged = _DOUBT.search(part)
        if (found := numbers_in(part if is_hedged else re.split("=|≈", part)[-1])) is None:
            return None
        own = {number.value: number for number in found}
        if len(found) > 1 and not re.search(r"[^\W\d]{2}", part):
            return None  # a pair or a list
        if not is_hedged and not re.search(r"\d (?:and|to) \$?\d", part):
            for kept in (own.keys() & bold, set() if key.value in own.keys() & given else own.keys() - given):
                if len(kept) == 1:
                    return {own[kept.pop()]}
        return set(own.values())

    if len(_STEP.findall(text)) > 1:
        text = _STEP.sub("", text)
    # "Answer:" may also head the working, whose first line is no answer.
    marked = [(_claim(said), rest) for said, rest in _statements(text) if results(said) != set()]
    stated = [
        (said, rest)
        for said, rest in marked
        if rest[:1] == "}" or not (re.search(r"\d", rest) and re.search(r"=|[a-z]{2}\D*\d", said[:200]))
    ]
    if stated:
        return _decide(stated, results, lambda found: found.matches(key))
    parts = _SENTENCE_END.split(text)
    numbered = [n for n, part in enumerate(parts) if re.search(r"\d", part) and not _ASIDE.match(part)]
    place = numbered[-1] if numbered and not as_number(text.partition("\n\n")[0].rstrip(".")) else 0
    said, rest = parts[place], "\n".join(parts[place + 1 :])
    reading = _decide([(re.sub(r"^\D*, so ", "", said), rest)], results, lambda found: found.matches(key))
    # Unannounced, the last number may be a remark on an answer that was given before it.
    is_remark = (marked or (reading.is_right is False and key.value in values_in(text))) and not _CONCLUSION.search(
        said
    )
    return Reading(None, reading.found) if is_remark or _SECOND_THOUGHT.search(rest) else reading


def _text(text: str, key: Key) -> Reading:
    """An exact match, or else wrong only where the answer is not the key, a part of it, or its words rearranged."""
    expected, stated = folded(key.text), _statements(text) or [(text, "")]
    said, rest = stated[-1]
    is_doubted = any(pattern.search(rest) for pattern in (_DOUBT, _SECOND_THOUGHT, _RETRACTION))
    is_settled = len({_squeezed(each) for each, _ in stated}) == 1 and not is_doubted
    if expected in _TRUTH:
        opening = re.split(r"[,.;:!\n]| -", said, maxsplit=1)[0]
        word, is_revised = folded(_CUE.split(opening)[-1]), _SECOND_THOUGHT.search(said, len(opening))
        if (
            word in _TRUTH
            and is_settled
            and not (is_revised or _SUPPOSED.search(opening) or _DENIAL.search(opening[:-5]))
        ):
            return Reading(_TRUTH[word] == _TRUTH[expected], said.strip())
        return Reading(None, "no answer" if _GIVES_UP.search(text) else said.strip())
    is_one_claim = not re.search(r"[,;\n]|[.!?] ", said) and not any(
        pattern.search(said) for pattern in (_DOUBT, _DENIAL, _SUPPOSED)
    )
    # The whole line too, since "J. K. Rowling" looks like three sentences.
    forms = [said, (said + rest).partition("\n")[0], _CUE.split(said)[-1] * is_one_claim]
    if _squeezed(text) == _squeezed(expected) or (is_settled and _squeezed(expected) in map(_squeezed, forms)):
        return Reading(True, said.strip())
    own, wanted = ({*re.findall(r"[^\W\d]+|\d+|\+|(?<![a-z]{2})-", each)} for each in (folded(said), expected))
    is_open = (
        _as_words(expected).search(folded(f"{said} {rest * is_doubted}"))
        or any(_squeezed(each) == _squeezed(expected) for each, _ in stated)
        or re.sub("[., ]", "", expected) in re.sub("[.,]", "", said).split()  # a key such as 1.234,75
        or (own and own <= wanted and (own == wanted or not re.search(r"[\\^+/(,]", expected)))
    )
    return Reading(None if is_open else False, said.strip())


def _squeezed(text: str) -> str:
    """Spaces and stops count only between digits."""
    return re.sub(r"(?<!\d) | (?!\d)|\.(?!\d)|です$", "", folded(text))
