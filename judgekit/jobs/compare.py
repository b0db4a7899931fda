"""The job of `compare`."""

from typing import Self

from pydantic import Field, model_validator

from judgekit.jobs.judging import Checklists, Judging, StoppingEarly
from judgekit.jobs.sources import Source, Sources
from judgekit.jobs.winrate import WinRateOptions
from judgekit.records.models import Judges
from judgekit.records.paths import Location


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
