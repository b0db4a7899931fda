"""Options for reading answers, votes and labels."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from judgekit.jobs.sources import Renames, Source, Sources
from judgekit.records.base import Record, suggest
from judgekit.records.grades import Grade
from judgekit.records.models import listed
from judgekit.records.prompts import Response
from judgekit.records.text import LengthUnit
from judgekit.records.votes import Combine, Vote

Names = Annotated[list[str], listed(str)]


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


class VoteSources(ReadingVotes):
    """Choosing votes."""

    votes: Sources = Field(min_length=1)
    """Run folders, or files of votes in our format or another tool's."""
    responses: Sources = []
    """A file of the answers that were judged, where the votes lack their text or lengths."""
    rater: Names = []
    """Use only this rater's votes. * and ? match several."""
