"""The job of `probe`."""

from pydantic import Field

from judgekit.jobs.audit import Tolerance
from judgekit.jobs.base import Job, Options
from judgekit.jobs.judging import Judging
from judgekit.jobs.reading import Names, Reading
from judgekit.jobs.sources import Sources
from judgekit.records.models import Judges, Levels
from judgekit.records.paths import Location


class Sampling(Options):
    """Sampling prompts."""

    size: int = Field(default=100, ge=2)
    """The most prompts to use, drawn at random."""
    seed: int = Field(default=0, ge=0)
    """For that draw."""
    max_failed: float = Field(default=0.05, ge=0, le=1)
    """The largest share of judgments that may fail."""


class ProbeJob(Tolerance, Sampling, Reading, Judging, Levels, Job):
    """Try tricks on a judge, with pairs built from your own answers so that the right outcome is known."""

    argument = "responses"
    keeps_a_run = True

    responses: Sources = Field(min_length=1)
    """Files of answers to build the pairs from."""
    judge: Judges = Field(min_length=1)
    """The judge to probe. Repeat it for several."""
    out: Location | None = None
    """The folder for the run."""
    probe: Names = []
    """Run only this probe: identical, padding, markdown, authority, name, non_answer, injection or repeat."""
