"""Validates a column at a time, since a million records are too slow to validate one by one."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import polars as pl

from judgekit.errors import InputError, count, shorten
from judgekit.formats import cells
from judgekit.formats.rows import Rows

NUMBER = "row_number"
_CHUNK = 20_000
_TRUE = ("true", "yes", "y", "1", "1.0", "x")
_FALSE = ("false", "no", "n", "0", "0.0")


class Columns:
    """A source's rows as columns, each read on demand as the type that its field has."""

    def __init__(self, rows: Rows, wanted: Iterable[str]) -> None:
        self.rows = rows
        names = set(wanted)
        if rows.frame is not None and not any(
            kind.is_nested() for name, kind in rows.frame.schema.items() if name in names
        ):
            frame = rows.frame.select(name for name in rows.frame.columns if name in names)
            self.frame = frame.with_row_index(NUMBER, 1)
            return
        chunks = []
        while chunk := list(islice(rows.numbered, _CHUNK)):
            present = names.intersection(set().union(*(row for _, row in chunk)))
            columns = [_as_text(name, [row.get(name) for _, row in chunk]) for name in present]
            chunks.append(pl.DataFrame([pl.Series(NUMBER, [number for number, _ in chunk], pl.UInt32), *columns]))
        self.frame = pl.concat(chunks, how="diagonal", rechunk=True)

    def __contains__(self, name: str) -> bool:
        return name in self.frame.columns

    def _absent(self, name: str, kind: type[pl.DataType]) -> pl.Series:
        return pl.repeat(None, self.frame.height, dtype=kind, eager=True).alias(name)

    def text(self, name: str) -> pl.Series:
        return self.frame[name].cast(pl.String) if name in self else self._absent(name, pl.String)

    def word(self, name: str) -> pl.Series:
        """Trimmed, and null where blank. 7 and 7.0 are one word."""
        if name not in self:
            return self._absent(name, pl.String)
        column = self.frame[name]
        if column.dtype.is_integer():
            return column.cast(pl.String)
        column = (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)
        spellings = column.unique()  # usually few, and usually clean already
        tidy = spellings.str.strip_chars()
        if name != "prompt":  # as `cells.as_name` does
            tidy = tidy.str.normalize("NFC").str.strip_chars(cells.INVISIBLE).str.strip_chars()
        tidy = tidy.str.replace(r"^(\d+)\.0$", "$1").replace("", None)
        column = column if tidy.equals(spellings) else column.replace(spellings, tidy)
        if name == "rater":
            self._refuse_two_spellings(column)
        return column

    def _refuse_two_spellings(self, raters: pl.Series) -> None:
        """One person read as two would agree with themselves, and raise the human-human figure."""
        first: dict[str, str] = {}
        for rater in raters.drop_nulls().unique(maintain_order=True):
            if (known := first.setdefault(rater.lower(), rater)) != rater:
                self.refuse(raters == rater, "rater", f'write it as "{known}", or give this rater another name')

    def number(self, name: str, low: float, high: float, *, whole: bool = False) -> pl.Series:
        """Takes a decimal comma, a percent sign, and for whole numbers a thousands separator."""
        if name not in self:
            return self._absent(name, pl.Float64)
        if self.frame[name].dtype.is_numeric():
            given = numbers = self.frame[name].cast(pl.Float64).fill_nan(None)
        else:
            given = self.text(name).str.strip_chars().replace("", None)
            numbers = given.cast(pl.Float64, strict=False).fill_nan(None)
            if numbers.null_count() > given.null_count() or (whole and (numbers % 1 != 0).any()):
                given = given.set(
                    given.str.to_lowercase().is_in(["nan", "na", "n/a", "null", "none"]).fill_null(False), None
                )
                numbers = self._typed_numbers(name, given, whole=whole, small=high < 1000)
        wrong = given.is_not_null() & ~(numbers.is_between(low, high) & ((numbers % 1 == 0) | (not whole))).fill_null(
            False
        )
        span = f" from {low:g} to {high:g}" if high < 1000 else f" of at least {low:g}" if low >= 0 else ""
        self.refuse(wrong, name, f"use a {'whole ' if whole else ''}number{span}")
        return numbers

    def whole(self, name: str, default: int) -> pl.Series:
        if name not in self:
            return pl.repeat(default, self.frame.height, dtype=pl.Int64, eager=True).alias(name)
        return self.number(name, 0, 1e9, whole=True).fill_null(default).cast(pl.Int64)

    def _typed_numbers(self, name: str, given: pl.Series, *, whole: bool, small: bool) -> pl.Series:
        text = pl.col(name).str.replace("−", "-", literal=True)
        grouped = text.str.contains(r"^[1-9]\d{0,2}([,.'’\s]\d{3})+$")
        if not whole and not small:
            ambiguous = given.str.contains(r"^-?[1-9]\d{0,2},\d{3}$").fill_null(False)
            self.refuse(
                ambiguous, name, "the comma could mark decimals or thousands, so write it with a point or without"
            )
        plain = pl.when(grouped & whole).then(text.str.replace_all(r"\D", "")).otherwise(text.str.replace(",", "."))
        value = plain.str.strip_chars_end("% \u00a0\u202f").cast(pl.Float64, strict=False).fill_nan(None)
        return (
            given.to_frame()
            .select((value / pl.when(text.str.ends_with("%")).then(100).otherwise(1)).alias(name))
            .to_series()
        )

    def flag(self, name: str) -> pl.Series:
        if name not in self:
            return pl.repeat(False, self.frame.height, eager=True).alias(name)
        words = self.word(name).str.to_lowercase()
        self.refuse(~words.is_in(_TRUE + _FALSE), name, "use true or false")
        return words.is_in(_TRUE).fill_null(False)

    def choice(self, name: str, meanings: dict[str, Any], kind: type[pl.DataType], advice: str) -> pl.Series:
        """Each word's meaning, whatever its case. Any other word is an error."""
        if name not in self:
            return self._absent(name, kind)
        words = self.word(name)
        known = {word: meanings.get(" ".join(word.lower().split())) for word in words.drop_nulls().unique()}
        meant = words.replace_strict(known, default=None, return_dtype=kind) if known else self._absent(name, kind)
        self.refuse(words.is_not_null() & meant.is_null(), name, advice)
        return meant

    def refuse(self, wrong: pl.Series, name: str, advice: str) -> None:
        if not wrong.any():
            return
        places = wrong.arg_true()
        row = self.frame.row(places[0], named=True)
        value = "missing" if cells.is_blank(row.get(name)) else f'"{shorten(str(row[name]), 60)}"'
        others = f" ({count(len(places) - 1, 'more row')} too.)" if len(places) > 1 else ""
        raise InputError(f"{self.rows.where(row[NUMBER])}: {name} is {value}; {advice}.{others}")


def _as_text(name: str, values: list[Any]) -> pl.Series:
    def text(value: Any) -> str | None:
        if isinstance(value, list) and name == "rater" and value:  # MT-Bench names a model and its template
            value = value[0]
        return None if cells.is_blank(value) else str(value) if type(value) in (int, float) else cells.as_text(value)

    return pl.Series(
        name, [value if value is None or type(value) is str else text(value) for value in values], pl.String
    )
