"""The jobs that need no judge."""

import datetime
from typing import Annotated, Self

from pydantic import Field, model_validator

from judgekit.records.models import Model, ModelSettings, listed, with_defaults
from judgekit.records.options import Gating, Running
from judgekit.records.sources import Location, Renames, Source, Sources


class Scoring(ModelSettings, Running):
    """Reading probabilities."""

    model: Annotated[list[Model], listed(str | Model)] = []
    """local:HUB_ID_OR_FOLDER, or openai:MODEL on a server that echoes log-probabilities. Repeat it for several."""
    window: int = Field(default=2048, ge=16)
    """Tokens read at once, at most the model's own limit. A longer text slides through, half a window at a time."""
    columns: Renames = {}
    """Your own headers, as field=header. For example: prompt=Question."""

    @property
    def models(self) -> dict[str, Model]:
        return {model.name or model.spec: with_defaults(model, self) for model in self.model}

    @model_validator(mode="after")
    def _models_differ(self) -> Self:
        if len(self.models) < len(self.model):
            raise ValueError("two of the models have one name. Remove one, or give each a name.")
        return self


class LikelihoodJob(Gating, Scoring):
    """Perplexity and bits per byte of texts or responses, or multiple choice by each option's probability."""

    test_set: Source
    """A file with, on each row: a text; a prompt and a response; or a prompt, its options and the right one."""
    model: Annotated[list[Model], listed(str | Model)] = Field(min_length=1)
    """local:HUB_ID_OR_FOLDER, or openai:MODEL on a server that echoes log-probabilities. Repeat it for several."""
    out: Location
    """The folder for the run."""
    baseline: str | None = None
    """The model to set the others against. Default: the first."""
    chat: bool = False
    """Put prompts in a local model's chat template. Otherwise they are plain text."""
    orders: int = Field(default=4, ge=1, le=26)
    """How many rotations of each question's options to try."""


class ContaminationJob(Scoring):
    """Look for signs that a test set was trained on: in a model, in a corpus, or in scores by date."""

    test_set: Source
    """A file of the items, in their published order."""
    out: Location | None = None
    """The folder for the run. The order test needs one."""
    shards: int = Field(default=30, ge=5)
    """For the order test: the runs of items that are shuffled apart from each other."""
    shuffles: int = Field(default=20, ge=1, le=1000)
    """For each shard."""
    seed: int = Field(default=0, ge=0)
    """For the shuffles."""
    corpus: Annotated[list[Location], listed(str)] = []
    """Training data to search: a JSON Lines, text or Parquet file, or a folder of them. Repeat it for several."""
    similarity: float = Field(default=0.5, ge=0.2, le=1)
    """How much of an item a document must hold to match it."""
    cleaned: Location | None = None
    """Write the corpus here, without the documents that match."""
    grades: Sources = []
    """A run or a file of grades on these items, to compare before and after --cutoff."""
    cutoff: datetime.date | None = None
    """The last day of the model's training data, as YYYY-MM-DD. The items need a date."""

    @model_validator(mode="after")
    def _has_a_test(self) -> Self:
        if not (self.model or self.corpus or self.grades):
            raise ValueError(
                "choose a test: --model for the order test, --corpus for overlap, or --grades with --cutoff."
            )
        for given, needed in (("model", "out"), ("cleaned", "corpus"), ("grades", "cutoff"), ("cutoff", "grades")):
            if getattr(self, given) and not getattr(self, needed):
                raise ValueError(f"--{given} needs --{needed}.")
        return self
