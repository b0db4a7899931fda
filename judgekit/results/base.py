"""What every command's result has."""

import importlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from judgekit.records.base import Record
from judgekit.records.calls import CallsNeeded, Usage
from judgekit.records.estimate import Estimate
from judgekit.results.gate import Gate

if TYPE_CHECKING:
    import polars as pl


class Result(Record):
    """`model_dump()` is what `--json` prints."""

    warnings: list[str] = []
    incomplete: str | None = None
    """Why the command couldn't finish. Its figures then cover only part of the work."""
    gate: Gate | None = None
    usage: list[Usage] = []
    needed: list[CallsNeeded] | None = None
    """After `dry_run` or `export_requests`: the calls still needed. Other figures cover stored replies only."""
    out: str | None = None
    """Where the results were written."""

    @property
    def exit_code(self) -> int:
        return 3 if self.incomplete else int(self.gate is not None and not self.gate.passed)

    def to_frame(self) -> "pl.DataFrame":
        """A row for each model, judge or plan. A figure is four columns: itself, `_low`, `_high` and `_n`."""
        import polars as pl

        rows = next((getattr(self, name) for name in ("models", "judges", "plans") if hasattr(self, name)), [self])
        return pl.DataFrame([dict(_flat(row)) for row in rows], infer_schema_length=None)

    def to_pandas(self) -> Any:
        """The same for pandas, which must be installed."""
        return importlib.import_module("pandas").DataFrame(self.to_frame().to_dict(as_series=False))

    def _repr_html_(self) -> str:
        from judgekit.reporting.page import fragment

        return fragment(self)

    def __str__(self) -> str:
        from judgekit.reporting.terminal import as_text

        return as_text(self)


def _flat(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record:
        name = name.removeprefix(prefix)
        if isinstance(value, Estimate):
            yield prefix + name, value.value
            yield from ((f"{prefix}{name}_{part}", getattr(value, part)) for part in ("low", "high", "n"))
        elif isinstance(value, Record):
            yield from _flat(value, f"{prefix}{name}_")
        elif isinstance(value, str | int | float | None):
            yield prefix + name, value
