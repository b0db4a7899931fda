"""The job of `export`."""

from typing import Literal

from judgekit.jobs.label import Drawing
from judgekit.jobs.reading import Names
from judgekit.jobs.report import Gathering
from judgekit.records.paths import Location


class ExportJob(Drawing, Gathering):
    """Write votes or grades in another format, or pairs for people to label elsewhere."""

    out: Location
    """The file to write: .csv, .tsv, .xlsx, .parquet, .jsonl or .json."""
    to: Literal["votes", "grades", "alpacaeval", "sheet", "label-studio"] | None = None
    """Default: the sources' votes or grades, or AlpacaEval's layout for a file called annotations.json."""
    annotator: Names = []
    """For a sheet: someone to deal rows to. Repeat it for each person."""
