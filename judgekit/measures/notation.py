"""Takes the LaTeX and Markdown off an answer, so that two ways of writing it compare equal."""

import re
import unicodedata

_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[−–]", "-"),
        (r"’", "'"),
        (r"\{,\}", ","),
        (r"⁄", "/"),
        (r"\\(?:boxed|fbox) ?\{", r"\\boxed{"),
        (r"\\[dt]frac", r"\\frac"),
        (r"\\frac ?(\d) ?(\d)", r"\\frac{\1}{\2}"),
        (r"\\sqrt ?(\w)", r"\\sqrt{\1}"),
        (r"(?<=\d)(?=\\frac)", " "),
        (r"\\frac\{(-?[\d.]+)\}\{([\d.]+)\}", r"\1/\2"),
        (r"\\(?:text|math)(?:bf|rm)?\{([^{}]*)\}", r"\1"),
        (r"\\times|\\cdot", "×"),
        (r"\^\{([-+]?\w+)\}", r"^\1"),
        (r"\^\\circ|\^\{\\circ\}", "°"),
        (r"\\[ ;]|[ \t]+", " "),
        (r"\\(?:left|right)\b|\\[()\[\]!,]|\\(?=[$%])|\*\*|__|`|\$(?![\d.])", ""),
    )
]


def plain(text: str) -> str:
    # Normalising alone would make 10² into 102, and 1½ into 11/2.
    text = re.sub(r"[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text))
    text = unicodedata.normalize("NFKC", text)
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text


def folded(text: str) -> str:
    """Equal for texts that differ in case, spacing, accents, a leading article or the punctuation around them."""
    text = unicodedata.normalize("NFC", re.sub("[\u0300-\u0307\u0327]", "", unicodedata.normalize("NFD", text)))
    words = " ".join(text.casefold().split()).strip(" .,;:?\"'*{}$。“”")
    return re.sub(r"^(?:the|an|a) (?=\w\w)|(?<=[a-z]{2})!{1,3}$", "", words)


def braced(text: str) -> str:
    """What the braces at the start of a text hold."""
    depth = 0
    for place, character in enumerate(text[:2000]):
        if character == "{":
            depth += 1
        elif character == "}":
            depth -= 1
        if depth <= 0:
            return text[1:place]
    return text[1:2000]


def bare_key(reference: str) -> str:
    """GSM8K and MATH give the key at the end of a worked solution, and MATH may add a unit or a variable's name."""
    text = plain(re.sub(r"(?<=\d) ?\\(?:text|mbox)\{ [a-z ]+(?<!illion)\}(?:\^\d)?(?=\})", "", reference)).strip()
    text = braced(text.rpartition("\\boxed")[2]) if "\\boxed{" in text else text.rpartition("####")[2]
    return re.sub(r"^[a-z] ?= ?(?=[-\d./]+$)|(?<=\d)°$", "", text.strip())
