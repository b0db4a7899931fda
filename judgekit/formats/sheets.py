"""Rows from CSV, TSV and xlsx, wherever the header is and whatever separates the cells."""

import csv
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from judgekit.errors import InputError, shorten, some
from judgekit.formats import files
from judgekit.formats.headers import Headers

Row = dict[str, Any]
Numbered = Iterator[tuple[int, Row]]

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_EXCEL_CELL_LIMIT = 32_767


def read_delimited(path: Path, headers: Headers) -> Numbered:
    """Reads with the csv module, since it knows each row's line, which every message needs."""
    csv.field_size_limit(max(csv.field_size_limit(), files.MOST_LINE_CHARACTERS))
    lines = files.read_lines(path)
    top = list(islice(lines, _ROWS_ABOVE_HEADER))
    separator, start = max(
        ((separator, start) for start in range(len(top) or 1) for separator in _SEPARATORS),
        key=lambda guess: headers.known(_split(top[guess[1] :], guess[0])),
    )
    header = _split(top[start:], separator, trim=False)
    if not headers.known(_split(top[start:], separator)):
        raise _no_header(path, [line for line in top if line.strip()][:1], headers)
    padded = len(header) > 1 and all(cell != cell.strip() for cell in header[1:])
    reader = csv.reader(chain(top[start:], lines), delimiter=separator, strict=True, skipinitialspace=padded)

    def numbered() -> Iterator[tuple[int, Sequence[str]]]:
        line = start + 1
        try:
            for cells in reader:
                yield line, [cell.strip() for cell in cells] if padded else cells
                line = start + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{path}, line {line}: the quotes don't balance ({error}). Wrap such a cell in double quotes, and "
                "double each one inside it."
            ) from None

    return _under_header(numbered(), headers, f"{path}, line")


def _split(lines: list[str], separator: str, trim: bool = True) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line[:20_000] for line in lines[:1]], delimiter=separator, skipinitialspace=trim), [])
    return []


def read_workbook(path: Path, headers: Headers, warnings: list[str]) -> Numbered:
    """Reads the sheet whose header fits best. Two that fit equally are an error."""
    import fastexcel

    most = files.most_unpacked(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > most:
                raise files.too_large(path)
        book = fastexcel.read_excel(path)
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string", whitespace_as_null=False)
            .to_polars()
            .fill_null("")
            for name in book.sheet_names
        }
    except (zipfile.BadZipFile, fastexcel.FastExcelError, OSError) as error:
        raise InputError(
            f"{path} is not a workbook that can be read ({shorten(str(error))}); save it again as .xlsx."
        ) from None
    fits = {
        name: [headers.known(row) for row in sheet.head(_ROWS_ABOVE_HEADER).rows()] for name, sheet in sheets.items()
    }
    best = max(chain([0], *fits.values()))
    if not best:
        raise _no_header(path, [", ".join(sheet.row(0)) for sheet in sheets.values() if sheet.height][:1], headers)
    name, *others = [name for name, fit in fits.items() if best in fit]
    if others:
        raise InputError(f"{path}: the sheets {some([name, *others])} all hold such data; keep one in each file.")
    start, sheet = fits[name].index(best), sheets[name]
    if any((column.str.len_chars() == _EXCEL_CELL_LIMIT).any() for column in sheet):
        warnings.append(
            f"{path} has cells of exactly 32,767 characters, where Excel cuts text. Use JSONL for long text."
        )
    return _under_header(enumerate(sheet[start:].iter_rows(), start + 1), headers, f"{path}, row")


def _under_header(rows: Iterable[tuple[int, Sequence[str]]], headers: Headers, where: str) -> Numbered:
    rows = iter(rows)
    number, header = next(rows)
    names = headers.tidied(header, f"{where} {number}")
    width = max(place for place, cell in enumerate(header, 1) if cell.strip())
    for number, cells in rows:
        if cells == header or not any(map(str.strip, cells)):
            continue
        if len(cells) > len(header) and any(map(str.strip, cells[len(header) :])):
            raise InputError(
                f"{where} {number}: {len(cells)} cells under {width} headers. Put quotes around a cell that holds "
                "the separator."
            )
        yield number, dict(zip(names, cells, strict=False))


def _no_header(path: Path, first: list[str], headers: Headers) -> InputError:
    if not first:
        return InputError(f"{path} is empty.")
    return InputError(
        f'{path}: no header row with known names was found; the file begins "{shorten(first[0])}". '
        f"Name the columns as docs/files.md does, or map yours with --columns FIELD=HEADER."
    )
