"""The job of `calibrate`."""

from typing import Self

from pydantic import Field, model_validator

from judgekit.jobs.gating import Checking
from judgekit.jobs.judging import Judging
from judgekit.jobs.reading import Labels, VoteSources
from judgekit.jobs.sources import Source, Sources
from judgekit.records.paths import Location


class CalibrateJob(Checking, Labels, VoteSources, Judging):
    """Set a judge's agreement with people beside theirs with each other."""

    votes: Sources = []
    """Run folders or files of a judge's votes or grades. Without them, --judge judges the labelled pairs."""
    human: Source | None = None
    """People's labels. Default: those in the run folders."""
    out: Location | None = None
    """With --judge: the folder for the run."""
    pass_mark: float | None = None
    """For grades: the lowest score that counts as a pass. Default: the middle of the scale."""
    epsilon: float = Field(default=0.2, ge=0, lt=1)
    """The alternative annotator test's allowance: 0.2 for experts, 0.15 for skilled raters, 0.1 for a crowd."""
    tolerance: float = Field(default=0.05, gt=0, lt=1)
    """How far below people's own agreement a judge may be and count as their equal."""
    fail_under: float | None = Field(default=None, ge=-1, le=1)
    """Exit with 1 unless the low end of each judge's gap is at least this, such as -0.05."""
    split: Location | None = None
    """A file that splits the prompts in two, made if absent. Only the tuning half is used."""
    held_out: bool = False
    """With --split: use the held-out half instead. The look is counted, and no disagreements are shown."""

    @model_validator(mode="after")
    def _has_verdicts(self) -> Self:
        if not self.votes and not self.judge:
            raise ValueError("name a judge's votes, or a judge to ask with --judge.")
        if self.judge and (self.out is None or self.human is None):
            raise ValueError("--judge needs --human, whose pairs it judges, and --out, a folder for the run.")
        if self.held_out and self.split is None:
            raise ValueError("--held-out needs --split.")
        return self
