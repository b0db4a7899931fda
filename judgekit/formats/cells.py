"""Single values as spreadsheets and data frames leave them."""

import ast
import json
import math
import re
import unicodedata
from contextlib import suppress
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
    return value is None or (isinstance(value, float) and math.isnan(value)) or type(value).__name__ == "NAType"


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
    return "" if is_blank(value) else json.dumps(value, ensure_ascii=False, default=str)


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
