"""The result of `datasets`."""

from judgekit.records.base import Record
from judgekit.results.base import Result


class LabelSetFile(Record):
    path: str
    sha256: str
    url: str | None = None


class LabelSet(Record):
    name: str
    about: str
    licence: str
    credit: str
    caveat: str
    files: list[LabelSetFile]
    local_copy: list[LabelSetFile] = []
    """The same labels in another layout, which a local folder may hold instead."""


class DatasetsResult(Result):
    datasets: list[LabelSet]
    labels: int | None = None
    """How many were written."""
