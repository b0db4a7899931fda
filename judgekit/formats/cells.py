"""Single values as spreadsheets and data frames leave them."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from typing import Any

from judgekit.formats import json_rows

_WHOLE_FLOAT = re.compile(r"^(\d+)\.0$")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_QUOTED = re.compile(r"""(?<!\S)(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")
FORMULA_START = r"[\t\r]|\s*[=+\-@]"
"""A spreadsheet runs a cell that begins like this, unless an apostrophe comes first."""
INVISIBLE = "\ufeff\u200b"


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    value = as_plain(value)
    return value is None or (isinstance(value, float) and math.isnan(value))


def as_plain(value: Any) -> Any:
    """What data frames and databases hold, as Python's own text, numbers, booleans and lists. NaT and NA are None."""
    kind = type(value).__name__
    if value is None or type(value) in (str, int, float, bool, list, dict):
        return value
    if kind in ("NAType", "NaTType"):
        return None
    if kind in ("datetime64", "timedelta64"):  # `tolist` would give a count of nanoseconds
        return None if str(value) == "NaT" else str(value)
    if isinstance(value, Decimal) or kind in ("float16", "float32"):  # as printed, so that 0.1 stays 0.1
        return float(str(value))
    if isinstance(value, Enum):
        return as_plain(value.value)
    if hasattr(value, "tolist"):
        return [as_plain(part) for part in value] if getattr(value, "ndim", 0) else value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, int | float | list | tuple):
        return value
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_name(text: str) -> str:
    """Names that look alike are alike: macOS stores accents apart, and pasting brings invisible marks."""
    return unicodedata.normalize("NFC", text).strip().strip(INVISIBLE).strip()


def as_id(value: Any) -> str:
    """7, 7.0 and " 7" are one id. 1.1 and "1.10" are two."""
    return _WHOLE_FLOAT.sub(r"\1", as_name(str(value)))


def as_text(value: Any) -> str:
    """An answer that a JSON writer took for a number, a boolean or an object is still that text."""
    if isinstance(value, str):
        return value
    if is_blank(value):
        return ""
    plain = str(value) if isinstance(value, Decimal) else as_plain(value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False, default=as_plain)


def as_list(value: Any) -> Any:
    """A list, also from a cell that holds JSON, a printed Python list, or one entry on each line."""
    if not isinstance(value, str):
        return value.tolist() if hasattr(value, "tolist") else value
    text = value.strip()
    if text.startswith("[") and text.endswith("]"):
        with suppress(ValueError):
            return json_rows.parse(text)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if not _QUOTED.sub("", text[1:-1]).strip():  # numpy prints no commas, so Python would join the entries
                return [ast.literal_eval(entry) for entry in _QUOTED.findall(text[1:-1])]
            return ast.literal_eval(text)
    return [_BULLET.sub("", line).strip() for line in text.splitlines() if line.strip()]
