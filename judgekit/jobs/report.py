"""The job of `report`."""

from typing import Literal

from pydantic import Field

from judgekit.jobs.reading import Labels, Names, ReadingVotes
from judgekit.jobs.sources import Sources
from judgekit.records.paths import Location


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
