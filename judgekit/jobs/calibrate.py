"""The job of `calibrate`."""

from typing import Self

from pydantic import Field, model_validator

from judgekit.jobs.base import Job, Options, Unused, because, fields_of
from judgekit.jobs.gating import Checking
from judgekit.jobs.judging import Judging
from judgekit.jobs.reading import Labels, VoteSources
from judgekit.jobs.sources import Source, Sources
from judgekit.records.call_options import CallOptions
from judgekit.records.models import Levels
from judgekit.records.paths import Location


class Standards(Options):
    """How good the judge must be."""

    epsilon: float = Field(default=0.2, ge=0, lt=1)
    """The alternative annotator test's allowance: 0.2 for experts, 0.15 for skilled raters, 0.1 for a crowd."""
    tolerance: float = Field(default=0.05, gt=0, lt=1)
    """How far below people's own agreement a judge may be and count as their equal."""


class Splitting(Options):
    """Holding labels out."""

    split: Location | None = None
    """A file that splits the prompts in two, made if absent. Only the tuning half is used."""
    held_out: bool = False
    """With --split: use the held-out half instead. The look is counted, and no disagreements are shown."""


class CalibrateJob(Standards, Splitting, Checking, Labels, VoteSources, Judging, Levels, Job):
    """Set a judge's agreement with people beside theirs with each other."""

    argument = "votes"

    votes: Sources = []
    """Run folders or files of a judge's votes or grades. Without them, --judge judges the labelled pairs."""
    human: Source | None = None
    """People's labels. Default: those in the run folders."""
    out: Location | None = None
    """With --judge: the folder for the run."""
    pass_mark: float | None = None
    """For grades: the lowest score that counts as a pass. Default: the middle of the scale."""
    fail_under: float | None = Field(default=None, ge=-1, le=1)
    """Exit with 1 unless the low end of each judge's gap is at least this, such as -0.05."""

    @model_validator(mode="after")
    def _has_verdicts(self) -> Self:
        if not self.votes and not self.judge:
            raise ValueError("name a judge's votes, or a judge to ask with --judge.")
        if self.judge and self.human is None:
            raise ValueError("--judge needs --human, whose pairs it judges.")
        if self.held_out and self.split is None:
            raise ValueError("--held-out needs --split.")
        return self

    @property
    def calls_a_model(self) -> bool:
        return bool(self.judge)

    def unused(self) -> Unused:
        unused = super().unused()
        if self.judge:
            unused |= because("it is for grades, and --judge judges pairs", "pass_mark")
        else:
            unused |= because("there is no --judge to ask", "out", "levels", *fields_of(CallOptions))
        return unused
