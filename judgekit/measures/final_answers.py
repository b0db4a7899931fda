"""Finds the final answer in worked text. Where a reader could doubt which answer was meant, it says so."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from string import ascii_uppercase
from typing import NamedTuple, TypeVar

from judgekit.measures.notation import braced, folded, plain
from judgekit.measures.numbers import Number, as_number, numbers_in, values_in

T = TypeVar("T", bound=Hashable)


class Statement(NamedTuple):
    claim: str
    """What is given as the answer."""
    rest: str
    """The text after it."""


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
class AnswerCheck:
    is_right: bool | None
    """None where the final answer is unclear."""
    found: str


_NO_ANSWER = "no answer"
_NOTHING_FOUND = AnswerCheck(None, _NO_ANSWER)
"""Compared by identity, since a response can itself say "no answer"."""


def read_answer(response: str, key: Key, *, is_cut: bool = False) -> AnswerCheck:
    response = response[-_READ_AT_MOST:]
    text = plain(response).strip()
    if not text or (is_cut and not _MARKER.search(text)):
        return AnswerCheck(False, _NO_ANSWER)
    if key.letters:
        check = _check_choice(text, key)
    elif number := as_number(key.text):
        check = _check_number(text, number, key.given, _bold_numbers(response))
    else:
        check = _check_text(text, key)
    if check is _NOTHING_FOUND and _GIVES_UP.search(text):
        return AnswerCheck(False, _NO_ANSWER)
    return check


def _bold_numbers(response: str) -> frozenset[Fraction]:
    """Those in bold on the last line that has a digit."""
    for line in reversed(response.splitlines()):
        if re.search(r"\d", line):
            bold_spans = line.split("**")[1::2]
            return values_in(plain(" , ".join(bold_spans)))
    return frozenset()


def _has_any(text: str, *patterns: re.Pattern[str]) -> bool:
    return any(pattern.search(text) for pattern in patterns)


def _statements(text: str) -> list[Statement]:
    """Those called final outrank the rest, and one that is only supposed is none."""
    markers = list(_MARKER.finditer(text))[-50:]
    final = [marker for marker in markers if marker["final"]]
    asserted = final or [marker for marker in markers if not _is_supposed(text[: marker.start()])]
    statements = []
    for marker in asserted:
        after = text[marker.end() :].lstrip(" :=\n")
        if marker[0] == "\\boxed":
            claim = braced(after)
            statements.append(Statement(claim, after[len(claim) + 1 :]))
        else:
            claim = _SENTENCE_END.split(after, 1)[0]
            if "\\boxed" not in claim:  # the box is a statement of its own
                statements.append(Statement(claim, after[len(claim) :]))
    return statements


def _is_supposed(text_before: str) -> bool:
    last_clause = re.split(r"[.,;:\n]", text_before[-60:])[-1]
    return bool(_SUPPOSED.search(last_clause))


def _without_reason(statement: Statement) -> Statement:
    """Drops the reason given for a claim, unless that hedges."""
    if _has_any(statement.claim, _DOUBT, _SECOND_THOUGHT):
        return statement
    before_reason = _REASON.split(statement.claim, 1)[0]
    return Statement(before_reason or statement.claim, statement.rest)


def _decide(
    statements: list[Statement],
    find: Callable[[str], set[T] | None],
    is_key: Callable[[T], bool | None],
    mask_options: Callable[[str], str] = str,
) -> AnswerCheck:
    """Clear only if all statements give one answer, which nothing after the last puts in doubt.

    `find` gives the answers in a text, or None where they can't be read.
    """
    claim, rest = statements[-1]
    found = [find(statement.claim) for statement in statements]
    if found == [set()]:
        return _NOTHING_FOUND
    unclear = AnswerCheck(None, claim.strip())
    answers: set[T] = set()
    for in_statement in found:
        if in_statement is None:
            return unclear
        answers |= in_statement
    if len(answers) != 1 or _DENIAL.search(mask_options(claim)) or _RETRACTION.search(rest):
        return unclear

    is_rethinking = False
    for sentence in _SENTENCE_END.split(rest)[:200]:
        if _SECOND_THOUGHT.search(sentence):
            is_rethinking = True
        if is_rethinking or _DOUBT.search(sentence):
            others = find(sentence)
            if others is None or not others <= answers:
                return unclear
    return AnswerCheck(is_key(answers.pop()), claim.strip())


class _Options:
    """Finds a question's options in a text, by their letters or their words."""

    def __init__(self, key: Key) -> None:
        self._letters = set(key.letters)
        letter_of = {folded(plain(option)): letter for letter, option in zip(key.letters, key.options, strict=False)}
        self._patterns = []
        for option in sorted(letter_of, key=len, reverse=True):  # "vitamin C" names one option, not two
            is_a_letter = len(option) == 1 and option.upper() in key.letters
            if option and not is_a_letter:
                self._patterns.append((_as_words(option), letter_of[option]))

    def masked(self, text: str) -> str:
        """Each option's words become its letter, so that a "not" inside an option isn't read as a denial."""
        for pattern, letter in self._patterns:
            text = pattern.sub(f"({letter})", text)
        return text

    def named_in(self, text: str) -> set[str]:
        if bare := _BARE_LETTER.fullmatch(text):
            return {bare[1].upper()} & self._letters
        return set(_LETTER.findall(self.masked(text))) & self._letters

    def is_only_an_option(self, text: str) -> bool:
        """It is a letter, an option's text or both, and nothing more."""
        if not self.named_in(text):
            return False
        remainder = re.sub("(?i)option|choice|the |です", "", self.masked(text))
        return not re.search(r"\w\w", remainder)


def _check_choice(text: str, key: Key) -> AnswerCheck:
    options = _Options(key)
    statements = [statement for statement in _statements(text) if options.named_in(statement.claim)]
    if not statements:
        statements = _unmarked_choices(text, options)
    if not statements:
        return AnswerCheck(None, text) if options.named_in(text) else _NOTHING_FOUND
    statements = [_without_reason(statement) for statement in statements]
    return _decide(statements, options.named_in, lambda letter: letter == key.text, options.masked)


def _unmarked_choices(text: str, options: _Options) -> list[Statement]:
    """An option that opens or closes the text, with no words such as "the answer is"."""
    line_starts = [_BARE_LETTER.match(line) for line in text.splitlines()]
    if len({match[1].upper() for match in line_starts if match}) > 1:
        return []  # a walk through the options
    sentences = _SENTENCE_END.split(text)
    first, last = sentences[0], sentences[-1]
    statements = []
    if _BARE_LETTER.match(text) or options.is_only_an_option(first):
        opening = text if options.is_only_an_option(text) else first
        statements.append(Statement(opening, text[len(opening) :]))

    last_line, ending = text.rpartition("\n")[2], _CUE.split(last)[-1]
    is_hedged = _has_any(options.masked(last), _DOUBT, _DENIAL) or _SUPPOSED.search(last)
    if options.is_only_an_option(last_line):
        statements.append(Statement(last_line, ""))
    elif options.is_only_an_option(ending) and not is_hedged:
        statements.append(Statement(ending, ""))
    return statements


def _as_words(text: str) -> re.Pattern[str]:
    """Not as part of a longer word, number or formula."""
    return re.compile(rf"(?<![a-z\d/^√-])(?<!\d[.,]){re.escape(text)}(?![a-z\d/^%\\]|[.,]\d)", re.IGNORECASE)


def _check_number(text: str, key: Number, given: frozenset[Fraction], bold: frozenset[Fraction]) -> AnswerCheck:
    find = partial(_results_in, key=key, given=given, bold=bold)

    def is_key(number: Number) -> bool | None:
        return number.matches(key)

    if len(_STEP.findall(text)) > 1:
        text = _STEP.sub("", text)
    marked = [_without_reason(statement) for statement in _statements(text) if find(statement.claim) != set()]
    statements = [statement for statement in marked if not _heads_the_working(statement)]
    if statements:
        return _decide(statements, find, is_key)

    claim, rest = _last_sentence_with_a_number(text)
    check = _decide([Statement(re.sub(r"^\D*, so ", "", claim), rest)], find, is_key)
    # Unannounced, the last number may be a remark on an answer that was given before it.
    may_have_answered = bool(marked) or (check.is_right is False and key.value in values_in(text))
    is_remark = may_have_answered and not _CONCLUSION.search(claim)
    if check.is_right is not None and (is_remark or _SECOND_THOUGHT.search(rest)):
        return AnswerCheck(None, check.found)
    return check


def _results_in(text: str, key: Number, given: frozenset[Fraction], bold: frozenset[Fraction]) -> set[Number] | None:
    """What follows the last equals sign. Of several in prose: the bold one, or the one not in the question."""
    is_hedged = _DOUBT.search(text)
    numbers = numbers_in(text if is_hedged else re.split("=|≈", text)[-1])
    if numbers is None:
        return None
    if len(numbers) > 1 and not re.search(r"[^\W\d]{2}", text):
        return None  # a pair or a list
    by_value = {number.value: number for number in numbers}
    if not is_hedged and not re.search(r"\d (?:and|to) \$?\d", text):
        in_bold, not_in_question = by_value.keys() & bold, by_value.keys() - given
        if len(in_bold) == 1:
            return {by_value[in_bold.pop()]}
        key_is_in_both = key.value in by_value and key.value in given
        if len(not_in_question) == 1 and not key_is_in_both:
            return {by_value[not_in_question.pop()]}
    return set(by_value.values())


def _heads_the_working(statement: Statement) -> bool:
    """A marker such as "Answer:" may come before the working, whose first line is no answer."""
    if statement.rest.startswith("}"):  # the end of a box
        return False
    looks_like_a_step = re.search(r"=|[a-z]{2}\D*\d", statement.claim[:200])
    return bool(looks_like_a_step and re.search(r"\d", statement.rest))


def _last_sentence_with_a_number(text: str) -> Statement:
    """Or the first sentence, where the text opens with a bare number or has none."""
    sentences = _SENTENCE_END.split(text)
    with_numbers = [n for n, part in enumerate(sentences) if re.search(r"\d", part) and not _ASIDE.match(part)]
    first_paragraph = text.partition("\n\n")[0]
    place = 0
    if with_numbers and not as_number(first_paragraph.rstrip(".")):
        place = with_numbers[-1]
    return Statement(sentences[place], "\n".join(sentences[place + 1 :]))


def _check_text(text: str, key: Key) -> AnswerCheck:
    """An exact match, or else wrong only where the answer is not the key, a part of it, or its words rearranged."""
    expected = folded(key.text)
    statements = _statements(text) or [Statement(text, "")]
    claim, rest = statements[-1]
    all_claims = {_squeezed(statement.claim) for statement in statements}
    is_doubted = _has_any(rest, _DOUBT, _SECOND_THOUGHT, _RETRACTION)
    is_settled = len(all_claims) == 1 and not is_doubted
    if expected in _TRUTH:
        truth = _truth_of(claim)
        if truth is not None and is_settled:
            return AnswerCheck(truth == _TRUTH[expected], claim.strip())
        return _NOTHING_FOUND if _GIVES_UP.search(text) else AnswerCheck(None, claim.strip())

    wanted = _squeezed(expected)
    if _squeezed(text) == wanted or (is_settled and wanted in _forms_of(statements[-1])):
        return AnswerCheck(True, claim.strip())
    searched = f"{claim} {rest}" if is_doubted else claim
    may_be_right = (
        _as_words(expected).search(folded(searched))
        or wanted in all_claims
        or re.sub("[., ]", "", expected) in re.sub("[.,]", "", claim).split()  # a key such as 1.234,75
        or _uses_only_words_of(expected, claim)
    )
    return AnswerCheck(None if may_be_right else False, claim.strip())


def _truth_of(claim: str) -> bool | None:
    """The yes or no that a claim opens with, unless it is supposed, denied or then revised."""
    opening = re.split(r"[,.;:!\n]| -", claim, maxsplit=1)[0]
    before_the_word = opening[: -len("false")]  # "false" is itself a denial
    if _SECOND_THOUGHT.search(claim, len(opening)) or _SUPPOSED.search(opening) or _DENIAL.search(before_the_word):
        return None
    return _TRUTH.get(folded(_CUE.split(opening)[-1]))


def _forms_of(statement: Statement) -> set[str]:
    """The parts of a statement that may be the answer, squeezed."""
    claim, rest = statement
    whole_line = (claim + rest).partition("\n")[0]  # "J. K. Rowling" looks like three sentences
    is_one_claim = not re.search(r"[,;\n]|[.!?] ", claim) and not _has_any(claim, _DOUBT, _DENIAL, _SUPPOSED)
    after_cue = _CUE.split(claim)[-1] if is_one_claim else ""
    return {_squeezed(form) for form in (claim, whole_line, after_cue)}


def _uses_only_words_of(expected: str, claim: str) -> bool:
    """The key's words rearranged, or some of them. Part of a formula or a list doesn't count."""
    word = r"[^\W\d]+|\d+|\+|(?<![a-z]{2})-"
    claimed, wanted = set(re.findall(word, folded(claim))), set(re.findall(word, expected))
    if not claimed or not claimed <= wanted:
        return False
    return claimed == wanted or not re.search(r"[\\^+/(,]", expected)


def _squeezed(text: str) -> str:
    """Spaces and stops count only between digits."""
    return re.sub(r"(?<!\d) | (?!\d)|\.(?!\d)|です$", "", folded(text))
