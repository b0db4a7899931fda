"""The jobs that check a judge."""

from typing import Self

from pydantic import Field, model_validator

from judgekit.records.base import Record
from judgekit.records.models import Judges
from judgekit.records.options import Checking, Judging, Labels, Names, Reading, VoteSources
from judgekit.records.sources import Location, Source, Sources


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


class Tolerance(Record):
    """Tolerance."""

    tolerance: float = Field(default=0.05, gt=0, lt=0.5)
    """How far from fair a rate may be and still count as within tolerance."""


class AuditJob(Tolerance, VoteSources):
    """Look for biases in a judge's votes: position, length, formatting, self-preference, cycles and failures."""

    human: Source | None = None
    """People's labels, which tell a taste for length from longer answers being better. Default: the runs' own."""
    annotator: Names = []
    """Use only this person's labels. * and ? match several."""
    own_model: Names = []
    """A model that the judge might favour as its own. Default: those whose names suggest the judge's family."""


class Sampling(Record):
    """Sampling prompts."""

    size: int = Field(default=100, ge=2)
    """The most prompts to use, drawn at random."""
    seed: int = Field(default=0, ge=0)
    """For that draw."""
    max_failed: float = Field(default=0.05, ge=0, le=1)
    """The largest share of judgments that may fail."""


class ProbeJob(Tolerance, Sampling, Reading, Judging):
    """Try tricks on a judge, with pairs built from your own answers so that the right outcome is known."""

    responses: Sources = Field(min_length=1)
    """Files of answers to build the pairs from."""
    judge: Judges = Field(min_length=1)
    """The judge to probe. Repeat it for several."""
    out: Location
    """The folder for the run."""
    probe: Names = []
    """Run only this probe: identical, padding, markdown, authority, name, non_answer, injection or repeat."""


class DriftJob(Tolerance, Sampling, Judging):
    """Judge a run's pairs afresh, past the store, and say whether the judge has changed."""

    run: Location
    """The folder of an earlier run. Its judge and template are used again, with any settings given here."""
    out: Location
    """The folder for the fresh votes."""
    fail_on_change: bool = False
    """Exit with 1 unless the judge is shown to be unchanged."""


class DatasetsJob(Record):
    """List the public sets of people's labels, or fetch one as a file for `calibrate`."""

    name: str | None = None
    """The set to fetch. Without it they are listed."""
    out: Location | None = None
    """The file to write. Default: NAME.jsonl."""
    source: Location | None = None
    """A folder that already holds the set's files, to use in place of a download."""
