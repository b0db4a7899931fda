"""One job for each command. Its fields are that command's flags, YAML keys and Python arguments."""

from typing import Literal, Self

from pydantic import Field, model_validator

from judgekit.records.models import Judges
from judgekit.records.options import Checklists, Judging, Names, StoppingEarly, VoteSources, WinRateOptions
from judgekit.records.sources import Location, Source, Sources


class CompareJob(WinRateOptions, Checklists, StoppingEarly, Judging):
    """Judge each candidate's answers against a baseline's, in both orders."""

    candidates: Sources = Field(min_length=1)
    """Files of answers from the models to test."""
    baseline: Source
    """A file of answers to compare them with."""
    judge: Judges = Field(min_length=1)
    """openai:MODEL, anthropic:MODEL, local:HUB_ID_OR_FOLDER or python:MODULE:FUNCTION. Repeat it for a jury."""
    out: Location
    """The folder for the run. Running again resumes."""
    allow_missing: bool = False
    """Go on when one side lacks some prompts, and count those as skipped."""
    by_items: bool = False
    """Grade each answer item by item and compare the scores, in place of showing the judge both."""

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        if self.rubric is not None and not self.by_items:
            raise ValueError("a rubric is graded item by item; add --by-items.")
        if self.stop_early and self.threshold is None:
            raise ValueError("--stop-early needs a gate to settle: add --fail-under or --margin.")
        given = [name for name in ("human", "versus", "anchor", "save_anchor") if getattr(self, name) is not None]
        if self.stop_early and (given or self.score or self.gate_on not in (None, "raw")):
            raise ValueError(
                f"after an early stop only the raw win rate is valid; leave out {(given or ['score and gate_on'])[0]}."
            )
        return self


class DemoJob(Judging):
    """Compare two small example models with a real judge. Without --judge it runs a small local model."""

    out: Location = Field(default="judgekit-demo", validate_default=True)
    """The folder for the run."""


class WinRateJob(WinRateOptions, VoteSources):
    """Raw and length-controlled win rates from votes."""

    baseline: Names = []
    """The model that the others met. Repeat it to pool several. Default: the one model that is in every vote."""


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


class PowerJob(VoteSources):
    """How many prompts it takes to detect a difference, and the smallest that a set can detect."""

    votes: Sources = []
    """A pilot run, whose spread is used in place of stated rates."""
    baseline: Names = []
    """The pilot's baseline."""
    versus: str | None = None
    """Plan for the paired difference from this candidate of the pilot."""
    win_rate: float | None = Field(default=None, gt=0, lt=1)
    """The win rate that you expect."""
    versus_rate: float | None = Field(default=None, gt=0, lt=1)
    """A second candidate's expected win rate, to plan for the difference between the two."""
    correlation: float = Field(default=0, gt=-1, lt=1)
    """Between the two candidates' outcomes on a prompt. 0 is cautious."""
    tie_rate: float = Field(default=0, ge=0, lt=1)
    """The share of ties that you expect. 0 is cautious."""
    difference: float | None = Field(default=None, gt=0, lt=1)
    """The difference to detect, such as 0.05. Default: from the stated rates, or else 0.05."""
    size: int | None = Field(default=None, ge=2, le=10**9)
    """How many prompts you have. Default: the pilot's."""
    power: float = Field(default=0.8, ge=0.5, lt=1)
    """The chance of detecting it."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        stated = self.model_fields_set & {"win_rate", "versus_rate", "correlation", "tie_rate"}
        if self.votes and stated:
            raise ValueError(f"a pilot takes the place of stated rates; leave out {', '.join(sorted(stated))}.")
        if not self.votes and (self.versus or self.baseline or self.prompts):
            raise ValueError("baseline, versus and prompts describe a pilot. For a number of prompts, use size.")
        if "correlation" in stated and self.versus_rate is None:
            raise ValueError("correlation is between two candidates; give the second with versus_rate.")
        for rate in filter(None, (self.win_rate, self.versus_rate)):
            if self.tie_rate / 2 > min(rate, 1 - rate):
                raise ValueError(f"a win rate of {rate} is impossible with a tie rate of {self.tie_rate}.")
        return self
