"""The job of `report`."""

from typing import Literal

from pydantic import Field

from judgekit.jobs.base import Job, Unused, because
from judgekit.jobs.reading import Choosing, Labels
from judgekit.jobs.sources import Sources
from judgekit.records.paths import Location


class Gathering(Choosing):
    """Choosing results."""

    sources: Sources = Field(min_length=1)
    """Run folders, or files of votes or grades."""
    baseline: str | None = None
    """Default: the run's, or the one model that is in every vote."""


class ReportJob(Labels, Gathering, Job):
    """Write one HTML page, which works offline. Several runs show a trend."""

    argument = "sources"

    out: Location
    """The .html file to write."""
    trend_by: Literal["date", "checkpoint"] = "date"
    """Order several runs by when they finished, or by the numbers in their models' or folders' names."""

    def unused(self) -> Unused:
        if len(self.sources) == 1:
            return because("a trend needs several runs", "trend_by")
        return {}
