"""What counts as an answer's text, its length and its identity."""

import hashlib
import re
import unicodedata
from typing import Literal

LengthUnit = Literal["characters", "words", "bytes"]

# Code spans, and a tag in the middle of a sentence, come first: an answer about the tags is left alone.
_CODE_OR_TAG = re.compile(
    r"^ {0,3}```.*?```|`[^`\n]{1,200}`|(?<=\w )</think>(?-i:(?= [a-z]|[.,]\s))|(?P<tag></?think>)",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)
_ANALYSIS = re.compile(r"\s*(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>")
_ANALYSIS_MESSAGE = re.compile(
    r"(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>.*?(?:<\|end\|>|(?=<\|start\|>|<\|channel\|>)|\Z)",
    re.DOTALL,
)
_FINAL = re.compile(
    r"\s*(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>(.*?)(?:<\|(?:return|end)\|>\s*)?", re.DOTALL
)
_CLOSING = re.compile(r"</think>", re.IGNORECASE)


def remove_reasoning(text: str) -> str:
    return remove_think_blocks(_remove_analysis(text))


def _remove_analysis(text: str) -> str:
    """The harmony format opens with an analysis channel. A server may have dropped its special tokens."""
    if _ANALYSIS.match(text):
        rest = _ANALYSIS_MESSAGE.sub("", text)
        final = _FINAL.fullmatch(rest)
        return (final[1] if final else rest).strip()
    if text.lstrip().startswith("analysis") and "assistantfinal" in text:
        *earlier, final_text = text.lstrip().split("assistantfinal")
        channels = re.split("assistant(?=analysis|commentary)", "\n".join(earlier))
        tool_use = [part for part in channels if not part.startswith("analysis") or part.startswith("analysis to=")]
        return "\n".join([*tool_use, final_text]).strip()
    return text


def remove_think_blocks(text: str) -> str:
    """The text without `<think>` blocks.

    A lone `</think>` closes a block that the chat template opened. A block that opens a line and never
    closes runs to the end. Text without reasoning comes back unchanged.
    """
    if "k>" not in text and "K>" not in text:
        return text
    kept: list[str] = []
    copied = position = 0
    can_close = True
    while match := _CODE_OR_TAG.search(text, position):
        position = match.end()
        if not match["tag"]:
            continue
        if match["tag"][1] == "/":
            if not copied:  # after a whole block, a stray closing tag can't have been opened by the template
                copied = position
        elif can_close and (closing := _CLOSING.search(text, position)):
            kept.append(text[copied : match.start()])
            copied = position = closing.end()
        else:
            can_close = False
            before = text[max(copied, match.start() - 80) : match.start()].rstrip(" \t")
            if not before or before.endswith("\n"):
                kept.append(text[copied : match.start()])
                copied = position = len(text)
    return ("".join(kept) + text[copied:]).strip() if copied else text


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n")


def text_hash(text: str) -> str:
    """Names a text, whatever its line endings, the way its accents are stored and the space around it."""
    return hashlib.sha256(
        unicodedata.normalize("NFC", plain_newlines(text)).strip().encode(errors="replace")
    ).hexdigest()[:16]


def measure(text: str, unit: LengthUnit = "characters") -> int:
    if unit == "words":
        return len(text.split())
    return len(text.encode(errors="replace")) if unit == "bytes" else len(text)


def prompt_key(*user_turns: str) -> str:
    """The id of a prompt that was given none."""
    return "p-" + text_hash("\x1e".join(turn.strip() for turn in user_turns))


def input_hash(*texts: str | None) -> str:
    """Names all that a model was given. An absent text keeps its place, so a context never passes for a reference."""
    return text_hash("\x1e".join(f"{place} {(text or '').strip()}" for place, text in enumerate(texts)))


EMPTY_HASH = text_hash("")
