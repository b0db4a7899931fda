"""Writes rows in the format that a file's name asks for."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel

from judgekit.errors import InputError
from judgekit.formats import files
from judgekit.formats.cells import FORMULA_START

SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".parquet", ".xlsx")
_EXCEL_CELL_LIMIT = 32_767
_EXCEL_ROW_LIMIT = 1_048_575


def sparse_rows(table: pl.DataFrame, record: type[BaseModel]) -> Iterator[dict[str, object]]:
    """A table's rows as that record's fields, leaving out what is absent or the default."""
    defaults = {name: field.default for name, field in record.model_fields.items()}
    used = [name for name in defaults if table[name].count()]
    for row in table.select(used).iter_rows(named=True):
        yield {name: value for name, value in row.items() if value is not None and value != defaults[name]}


def format_of(path: Path) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in SUFFIXES or (path.suffix.lower() == ".gz" and suffix in (".parquet", ".xlsx")):
        raise InputError(f"{path}: the name must end in {', '.join(SUFFIXES)} (text may add .gz).")
    return suffix


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    suffix = format_of(path)
    if suffix == ".jsonl":
        _write_text(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    elif suffix == ".json":
        _write_text(path, json.dumps(list(rows), ensure_ascii=False, indent=2) + "\n")
    else:
        flat_rows = [{name: _cell(value) for name, value in row.items()} for row in rows]
        write_table(path, pl.DataFrame(flat_rows, infer_schema_length=None))


def _cell(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(entry, str) and "\n" not in entry for entry in value):
        return "\n".join(f"{n}. {entry}" for n, entry in enumerate(value, 1))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def write_table(path: Path, table: pl.DataFrame) -> None:
    """Text stays text: no cell of a CSV file or a workbook can run as a formula."""
    suffix = format_of(path)
    if suffix in (".jsonl", ".json"):
        rows = table.iter_rows(named=True)
        write_rows(path, ({name: value for name, value in row.items() if value is not None} for row in rows))
    elif suffix in (".csv", ".tsv"):
        guarded = table.with_columns(pl.col(pl.String).str.replace(f"^('*(?:{FORMULA_START}))", "'$1"))
        text = guarded.write_csv(separator="," if suffix == ".csv" else "\t")
        _write_text(path, "\ufeff" + text)  # Excel needs the byte-order mark
    elif suffix == ".parquet":
        with files.replacing(path) as partial:
            table.write_parquet(partial)
    else:
        _write_workbook(path, table)


def _write_workbook(path: Path, table: pl.DataFrame) -> None:
    import xlsxwriter

    too_long = any((column.str.len_chars() >= _EXCEL_CELL_LIMIT).any() for column in table.select(pl.col(pl.String)))
    if too_long or table.height > _EXCEL_ROW_LIMIT:
        raise InputError(
            f"{path}: a workbook would cut this data, at 32,767 characters or a million rows. Use .csv or .parquet."
        )
    with files.replacing(path) as partial:
        try:
            with xlsxwriter.Workbook(partial) as book:
                _add_sheet(book, table)
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(str(error)) from None


def _add_sheet(book: Any, table: pl.DataFrame) -> None:
    sheet = book.add_worksheet()
    text_format = book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
    heading_format = book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for index, column in enumerate(table):
        is_text = column.dtype == pl.String
        sheet.set_column(index, index, _column_width(column), text_format if is_text else None)
        sheet.write_string(0, index, column.name, heading_format)
        for row, value in enumerate(column, 1):
            if value is None:
                continue
            if not is_text:
                sheet.write(row, index, value)
            elif value.startswith("<r>"):  # xlsxwriter would take it for its own XML
                sheet.write_rich_string(row, index, "<", "r", value[2:])
            else:
                sheet.write_string(row, index, value)


def _column_width(column: pl.Series) -> int:
    longest = max(len(column.name), 8)
    if column.dtype == pl.String:
        longest = max(longest, int(column.str.len_chars().fill_null(0).to_numpy().max(initial=0)))
    return min(longest + 2, 60)


def _write_text(path: Path, text: str) -> None:
    if path.suffix.lower() != ".gz":
        files.write_text(path, text)
        return
    with files.replacing(path) as partial:
        partial.write_bytes(gzip.compress(text.encode(errors="replace")))
