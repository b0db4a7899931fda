"""Groups of options that several jobs share. Each docstring heads its group in `--help`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from judgekit.records.base import Record, suggest
from judgekit.records.grades import Grade, Rubric
from judgekit.records.models import Judge, Judges, JudgeSettings, listed, with_defaults
from judgekit.records.prompts import Response
from judgekit.records.sources import Location, Renames, Source, Sources, beside_job_file
from judgekit.records.text import LengthUnit
from judgekit.records.votes import Combine, Vote


def _rubric_source(value: Any, info: ValidationInfo) -> Any:
    """A bare word names a shipped rubric. Anything with a dot or a slash is a file."""
    if isinstance(value, Path) or (isinstance(value, str) and not re.fullmatch(r"[\w-]+", value)):
        return beside_job_file(Path(value), info)
    return Rubric.model_validate(value) if isinstance(value, dict) else value


Names = Annotated[list[str], listed(str)]
RubricSource = Annotated[Rubric | Path | str, BeforeValidator(_rubric_source)]
PublishedScore = Literal["wb-reward", "arena-hard"]


class Reading(Record):
    """Reading files."""

    columns: Renames = {}
    """Your own headers, as field=header. For example: prompt=Question,response=Output."""
    prompts: Source | None = None
    """A file that gives each id its prompt, reference, category or checklist, where the answers lack them."""
    keep_reasoning: bool = False
    """Leave `<think>` blocks in the answers."""
    length_unit: LengthUnit = "characters"
    """How an answer's length is measured. Words don't suit text without spaces."""

    @field_validator("columns")
    @classmethod
    def _known_fields(cls, columns: dict[str, str]) -> dict[str, str]:
        fields = {*Response.model_fields, *Vote.model_fields, *Grade.model_fields}
        for name in columns.keys() - fields:
            raise ValueError(f'"{name}" is not a field; write FIELD=HEADER.{suggest(name, fields)}')
        return columns


class ReadingVotes(Reading):
    """Reading votes."""

    winners: Renames = {}
    """Your own words for outcomes, as outcome=word. For example: a=1,b=2,tie=0."""
    combine: Combine | None = None
    """How the two orders become one outcome. Default: agree for labels, mean for probabilities."""


class Labels(Record):
    """People's labels."""

    human: Source | None = None
    """People's votes on some of the same pairs, to check the judge against."""
    annotator: Names = []
    """Use only this person's labels. * and ? match several."""
    ties: Literal["keep", "drop"] = "keep"
    """Whether agreement counts ties as a third outcome or leaves them out."""


class Running(Record):
    """Cost and storage."""

    cache: Location | None = None
    """A store of replies to share between runs: a folder, or a .sqlite file. Default: in the run's folder."""
    dry_run: bool = False
    """Say how many calls are needed and what they may cost, and make none."""
    budget: float | None = Field(default=None, ge=0)
    """The most dollars to spend now, calls in flight included. Running again goes on from there."""
    batch: bool = False
    """Use the provider's batch API: half the price, within a day."""
    batch_size: int = Field(default=100_000, ge=1, le=1_000_000)
    """The most requests waiting in batches at once."""
    export_requests: Location | None = None
    """Write the calls that are needed to this batch file, for `vllm run-batch`, and make none."""
    import_results: Location | None = None
    """Take replies from that batch's output, and make no calls."""
    ray: str | None = None
    """The address of a Ray cluster to make the calls on, or auto for the one on this machine."""
    ray_workers: int | None = Field(default=None, ge=1, le=10_000)
    """Default: one for each GPU, or else for each machine."""

    @model_validator(mode="after")
    def _one_way_of_calling(self) -> Self:
        through_files = self.export_requests or self.import_results
        if through_files and (self.dry_run or self.batch or self.ray):
            raise ValueError("with a file of requests or results no call is made; leave out dry_run, batch and ray.")
        if self.batch and self.ray:
            raise ValueError("a batch runs at the provider, not on a cluster; leave out batch or ray.")
        if self.ray == "local" or (self.ray_workers and not self.ray):
            raise ValueError("start a cluster with `ray start --head`, and give its address to --ray.")
        return self

    @property
    def only_plans(self) -> bool:
        return self.dry_run or self.export_requests is not None


class Checking(Record):
    """The gate."""

    fail_under: float | None = None
    """Exit with 1 unless the low end of every candidate's interval is at least this."""
    max_failed: float = Field(default=0.05, ge=0, le=1)
    """The largest share of any model's judgments that may fail or, under a gate, be missing."""
    junit: Location | None = None
    """Write the gate's checks here as JUnit XML."""
    markdown: Location | None = None
    """Write a summary here, for a pull request."""


class Gating(Checking):
    """The gate. This adds a margin from the baseline."""

    margin: float | None = Field(default=None, ge=0)
    """Exit with 1 unless every candidate is surely no worse than the baseline by more than this.

    For rates, 0.05 is 5 points. For marks, it is in marks.
    """


class StoppingEarly(Record):
    """Stopping early."""

    stop_early: bool = False
    """Judge in random order, and stop once the gate on the raw win rate or score is settled."""
    seed: int = Field(default=0, ge=0)
    """For that order."""


class Checklists(Record):
    """Checklists and rubrics."""

    checklist: Literal["auto"] | Source | None = Field(default=None, union_mode="left_to_right")
    """A file of checklists for the prompts, or auto to have the judge write them into the run's folder."""
    rubric: RubricSource | None = None
    """A shipped rubric's name, or a YAML file."""


class Judging(JudgeSettings, Running):
    """The judge. The job's settings apply to each judge that has none of its own."""

    judge: Judges = []
    """openai:MODEL, anthropic:MODEL, local:HUB_ID_OR_FOLDER or python:MODULE:FUNCTION."""

    template: Annotated[list[Location], listed(str)] = []
    """Your own Jinja template for the judge's instructions. With several, each judge is asked with each."""

    @property
    def judges(self) -> list[Judge]:
        return [
            with_defaults(judge, self).model_copy(update={"template": template})
            for judge in self.judge
            for template in ([judge.template] if judge.template or not self.template else list(self.template))
        ]


class WinRateOptions(Gating, Labels, ReadingVotes):
    """Win rates."""

    jury: Literal["vote", "mean"] | None = None
    """How several judges become one verdict. Default in compare: vote."""
    gate_on: Literal["raw", "lc", "corrected"] | None = None
    """The win rate that the gate looks at. Default: both raw and length-controlled must pass."""
    target_width: float = Field(default=0.1, gt=0, lt=1)
    """With --human: say how many more labels would narrow the corrected interval to this."""
    versus: str | None = None
    """A candidate to set the others against: gives the paired difference of their win rates."""
    anchor: Location | None = None
    """A frozen length control, so that figures stay comparable as models are added."""
    save_anchor: Location | None = None
    """Freeze this fit's length control in a file, for --anchor."""
    score: Annotated[list[PublishedScore], listed(PublishedScore)] = []
    """A published score to add."""
    length_margin: float | None = Field(default=None, ge=0)
    """For wb-reward: a slight win is a tie when the winner is longer by more than this."""

    @model_validator(mode="after")
    def _margin_is_used(self) -> Self:
        if self.length_margin is not None and "wb-reward" not in self.score:
            raise ValueError("length_margin applies to WB-Reward only; add --score wb-reward.")
        return self

    @model_validator(mode="after")
    def _gate_is_sound(self) -> Self:
        if self.fail_under is not None and not 0 <= self.fail_under <= 1:
            raise ValueError("fail_under is a win rate from 0 to 1, such as 0.45.")
        if self.margin is not None and self.margin > 0.5:
            raise ValueError("margin is a distance below a win rate of 0.5, such as 0.05.")
        return self

    @property
    def threshold(self) -> float | None:
        """The win rate that the gate asks for."""
        lines = [self.fail_under, None if self.margin is None else round(0.5 - self.margin, 12)]
        return max((line for line in lines if line is not None), default=None)


class VoteSources(ReadingVotes):
    """Choosing votes."""

    votes: Sources = Field(min_length=1)
    """Run folders, or files of votes in our format or another tool's."""
    responses: Sources = []
    """A file of the answers that were judged, where the votes lack their text or lengths."""
    rater: Names = []
    """Use only this rater's votes. * and ? match several."""
