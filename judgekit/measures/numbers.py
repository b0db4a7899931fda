"""Numbers as answers write them."""

import re
from dataclasses import dataclass
from fractions import Fraction

_DIGITS = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,40})(?:\.\d{1,40})?|\.\d{1,40}"
_NUMBER = re.compile(
    rf"(?<![A-Za-z\d.])(?P<sign>(?<![\w)])-)?[$€£]?(?P<digits>{_DIGITS})(?:\s*/\s*(?P<under>[1-9]\d{{0,20}})(?![\d.]\d))?"
    r"(?:(?:e|\s*[x×*]\s*10\^)(?P<power>[-+]?\d{1,3}))?(?P<percent>\s*(?:%|percent))?(?:\s*(?P<word>thousand|million|billion|万|亿))?",
    re.IGNORECASE,
)
_WORDS = {"thousand": 3, "万": 4, "million": 6, "亿": 8, "billion": 9}
_FORMULA = re.compile(r"[√π^]|\\(?:sqrt|pi|log|ln)|\bsqrt|\bpi\b")


@dataclass(frozen=True)
class Number:
    value: Fraction
    places: int | None
    """Decimal places, where it is written with some and so may be rounded."""
    is_percent: bool

    def matches(self, key: "Number") -> bool:
        """50% is 50 or 0.5. A rounded key takes whatever rounds to it, and an exact one takes three places or more."""
        scales = {Fraction(1), Fraction(100) ** (key.is_percent - self.is_percent)}
        for scale in scales:
            slack = Fraction(0)
            if key.places:
                slack = Fraction(1, 2 * 10**key.places)
            elif self.places and self.places >= 3 and key.value.denominator > 1:
                slack = scale / (2 * 10**self.places)
            if (gap := abs(self.value * scale - key.value)) == 0 or gap < slack:
                return True
        return False


def numbers_in(text: str) -> list[Number] | None:
    """None where the text holds a formula, of which a number would be only a part."""
    if _FORMULA.search(_NUMBER.sub(" ", text)):
        return None
    return [_read(match) for match in _NUMBER.finditer(text)]


def as_number(text: str) -> Number | None:
    match = _NUMBER.fullmatch(text.strip())
    return match and _read(match)


def _read(match: re.Match[str]) -> Number:
    digits, power = (
        match["digits"].replace(",", ""),
        int(match["power"] or 0) + _WORDS.get((match["word"] or "").lower(), 0),
    )
    value = Fraction(digits) / int(match["under"] or 1) * Fraction(10) ** power * (-1 if match["sign"] else 1)
    places = len(digits.partition(".")[2].rstrip("0"))  # spreadsheets write 18 as 18.0
    is_rounded = places >= 2 and not (power or match["under"])
    return Number(value, places if is_rounded else None, bool(match["percent"]))
