"""The job of `rank`."""

from typing import Literal

from pydantic import Field

from judgekit.jobs.base import Job, Options, Unused, because
from judgekit.jobs.reading import VoteSources


class Rating(Options):
    """Ratings."""

    control: Literal["length", "style"] | None = None
    """Rate the models as if their answers had equal length, or equal length, headers, lists and bold."""
    intervals: Literal["sandwich", "bootstrap"] = "sandwich"
    """How the errors are found. Both treat the prompt as the unit."""
    resamples: int = Field(default=1000, ge=20, le=100_000)
    """For the bootstrap."""
    seed: int = Field(default=0, ge=0)
    """For the bootstrap."""

    def unused(self) -> Unused:
        unused = super().unused()
        if self.intervals != "bootstrap":
            unused |= because("it needs --intervals bootstrap", "resamples", "seed")
        return unused


class RankJob(Rating, VoteSources, Job):
    """Bradley-Terry ratings on the Elo scale, from votes between any models."""

    argument = "votes"
