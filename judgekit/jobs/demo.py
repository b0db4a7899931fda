"""The job of `demo`."""

from pydantic import Field

from judgekit.jobs.judging import Judging
from judgekit.records.paths import Location


class DemoJob(Judging):
    """Compare two small example models with a real judge. Without --judge it runs a small local model."""

    out: Location = Field(default="judgekit-demo", validate_default=True)
    """The folder for the run."""
