"""The job of `demo`."""

from pydantic import Field

from judgekit.jobs.base import Job
from judgekit.jobs.judging import Judging
from judgekit.records.models import Judges, Levels
from judgekit.records.paths import Location

SMALL_JUDGE = "local:HuggingFaceTB/SmolLM2-360M-Instruct"


class DemoJob(Judging, Levels, Job):
    """Compare two small example models with a real judge. Without --judge it runs a small local model."""

    judge: Judges = Field(default=SMALL_JUDGE, validate_default=True)
    """openai:MODEL, anthropic:MODEL, local:HUB_ID_OR_FOLDER or python:MODULE:FUNCTION."""
    out: Location = Field(default="judgekit-demo", validate_default=True)
    """The folder for the run."""
