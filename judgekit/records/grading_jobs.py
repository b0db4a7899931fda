"""The jobs that produce answers and grade them one at a time."""

from typing import Self

from pydantic import Field, model_validator

from judgekit.records.models import Judges, Model, ModelSettings, with_defaults
from judgekit.records.options import Checklists, Gating, Judging, Names, Reading, Running, StoppingEarly
from judgekit.records.sources import Location, Renames, Source, Sources


class GenerateJob(ModelSettings, Running):
    """Have a model, or your own application, answer a file of prompts."""

    prompts: Source
    """A file with a prompt, or messages, on each row."""
    model: Model
    """openai:MODEL, anthropic:MODEL, local:HUB_ID_OR_FOLDER or python:MODULE:FUNCTION."""
    out: Location
    """The file of answers to write. Its name becomes the model's, unless you give --name."""
    name: str | None = None
    """What results call the model."""
    system: Location | None = None
    """A file that holds the system prompt, in place of any that the prompts have."""
    samples: int = Field(default=1, ge=1, le=1000)
    """Answers to each prompt."""
    columns: Renames = {}
    """Your own headers, as field=header. For example: prompt=Question."""

    @property
    def answerer(self) -> Model:
        model = with_defaults(self.model, self)
        is_greedy = model.provider == "local" and model.temperature is None and self.samples > 1
        return model.model_copy(update={"temperature": 1.0}) if is_greedy else model


class ChecklistJob(Judging):
    """Write 5 to 10 yes-or-no questions for each prompt, without looking at any answer."""

    prompts: Source
    """A file with a prompt on each row, and perhaps a reference."""
    judge: Judges = Field(min_length=1)
    """The model that writes them. With several, each drafts and the first merges the drafts."""
    out: Location
    """The file to write. Checklists already in it are kept, edits and all."""
    columns: Renames = {}
    """Your own headers, as field=header. For example: prompt=Question."""
    max_failed: float = Field(default=0.05, ge=0, le=1)
    """The largest share of prompts that may be left without a checklist."""


class ScoreOptions(Gating, Reading):
    """Giving scores."""

    baseline: str | None = None
    """The name (for grade, or the file) of a model to set the others against: gives paired differences."""
    exclude: Location | None = None
    """A file of prompt ids to leave out, one on each line or with a reason column. The result lists them."""
    must_pass: Names = []
    """An item that every answer must pass, besides those that say so themselves."""
    chance: float | None = Field(default=None, gt=0, lt=1)
    """What guessing would score, such as 0.25. Default: from the number of options, where there are some."""
    pass_at: int | None = Field(default=None, ge=1)
    """With several attempts at each task: how often any, and all, of this many succeed."""
    do_nothing: str | None = None
    """A system that makes no real attempt. The tasks that it passes are listed, since their checks are broken."""

    @model_validator(mode="after")
    def _margin_has_a_baseline(self) -> Self:
        if self.margin is not None and self.baseline is None:
            raise ValueError("margin is a distance from a baseline; name one with --baseline.")
        return self


class GradeJob(ScoreOptions, Checklists, StoppingEarly, Judging):
    """Grade each answer on its own: against a rubric, a checklist or both, or from 1 to 10."""

    responses: Sources = Field(min_length=1)
    """Files of answers."""
    out: Location
    """The folder for the run. Running again resumes."""
    scale: bool = False
    """Give a mark from 1 to 10, with any items as guidance. It is the default where there are no items."""


class ScoresJob(ScoreOptions):
    """Mean scores from grades, by model, category and item."""

    grades: Sources = Field(min_length=1)
    """Run folders, or files of grades in our format or WildBench's."""
    rater: Names = []
    """Use only this rater's grades. * and ? match several."""
    scale: bool = False
    """The scores are marks from 1 to 10, so give WB-Score too."""
