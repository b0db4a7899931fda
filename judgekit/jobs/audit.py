"""The job of `audit`."""

from pydantic import Field

from judgekit.jobs.base import Job, Options
from judgekit.jobs.reading import Names, VoteSources
from judgekit.jobs.sources import Source


class Tolerance(Options):
    """Tolerance."""

    tolerance: float = Field(default=0.05, gt=0, lt=0.5)
    """How far from fair a rate may be and still count as within tolerance."""


class AuditJob(Tolerance, VoteSources, Job):
    """Look for biases in a judge's votes: position, length, formatting, self-preference, cycles and failures."""

    argument = "votes"

    human: Source | None = None
    """People's labels, which tell a taste for length from longer answers being better. Default: the runs' own."""
    annotator: Names = []
    """Use only this person's labels. * and ? match several."""
    own_model: Names = []
    """A model that the judge might favour as its own. Default: those whose names suggest the judge's family."""
