"""The job of `rank`."""

from typing import Literal

from pydantic import Field

from judgekit.jobs.reading import VoteSources


class RankJob(VoteSources):
    """Bradley-Terry ratings on the Elo scale, from votes between any models."""

    control: Literal["length", "style"] | None = None
    """Rate the models as if their answers had equal length, or equal length, headers, lists and bold."""
    intervals: Literal["sandwich", "bootstrap"] = "sandwich"
    """How the errors are found. Both treat the prompt as the unit."""
    resamples: int = Field(default=1000, ge=20, le=100_000)
    """For the bootstrap."""
    seed: int = Field(default=0, ge=0)
    """For the bootstrap."""
