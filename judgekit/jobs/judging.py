"""Options for asking a judge."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo

from judgekit.jobs.sources import Source
from judgekit.records.base import Record
from judgekit.records.call_options import CallOptions
from judgekit.records.grades import Rubric
from judgekit.records.models import Judge, Judges, JudgeSettings, listed, with_defaults
from judgekit.records.paths import Location, beside_job_file


def _rubric_source(value: Any, info: ValidationInfo) -> Any:
    """A bare word names a shipped rubric. Anything with a dot or a slash is a file."""
    if isinstance(value, Path) or (isinstance(value, str) and not re.fullmatch(r"[\w-]+", value)):
        return beside_job_file(Path(value), info)
    return Rubric.model_validate(value) if isinstance(value, dict) else value


RubricSource = Annotated[Rubric | Path | str, BeforeValidator(_rubric_source)]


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


class Judging(JudgeSettings, CallOptions):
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
