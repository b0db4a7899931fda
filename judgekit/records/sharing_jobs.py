"""The jobs that put a run before people: to read, to label, or to take elsewhere."""

from typing import Literal

from pydantic import Field

from judgekit.records.base import Record
from judgekit.records.options import Labels, Names, ReadingVotes
from judgekit.records.sources import Location, Sources


class Gathering(ReadingVotes):
    """Choosing results."""

    sources: Sources = Field(min_length=1)
    """Run folders, or files of votes or grades."""
    responses: Sources = []
    """A file of the answers that were judged, where the votes lack their text."""
    rater: Names = []
    """Use only this rater. * and ? match several."""
    baseline: str | None = None
    """Default: the run's, or the one model that is in every vote."""


class ReportJob(Labels, Gathering):
    """Write one HTML page, which works offline. Several runs show a trend."""

    out: Location
    """The .html file to write."""
    trend_by: Literal["date", "checkpoint"] = "date"
    """Order several runs by when they finished, or by the numbers in their models' or folders' names."""


class Drawing(Record):
    """Drawing pairs."""

    size: int = Field(default=100, ge=1)
    """Pairs, drawn at random. A larger draw extends a smaller one."""
    shared: float = Field(default=0.3, ge=0, le=1)
    """The share of them that every annotator labels, which measures how well people agree."""
    seed: int = Field(default=0, ge=0)
    """For the draw."""


class LabelJob(Drawing):
    """Serve a page on which people label a run's pairs, blind."""

    run: Location
    """The folder of a run. Labels go into its labels.jsonl."""
    host: str = "127.0.0.1"
    """The address to listen on. The page is plain HTTP, so use another only on a network that you trust."""
    port: int = Field(default=0, ge=0, le=65535)
    """Default: any free one."""


class ExportJob(Drawing, Gathering):
    """Write votes or grades in another format, or pairs for people to label elsewhere."""

    out: Location
    """The file to write: .csv, .tsv, .xlsx, .parquet, .jsonl or .json."""
    to: Literal["votes", "grades", "alpacaeval", "sheet", "label-studio"] | None = None
    """Default: the sources' votes or grades, or AlpacaEval's layout for a file called annotations.json."""
    annotator: Names = []
    """For a sheet: someone to deal rows to. Repeat it for each person."""
