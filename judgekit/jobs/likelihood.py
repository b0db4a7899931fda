"""The job of `likelihood`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from judgekit.jobs.gating import Gating
from judgekit.jobs.sources import Renames, Source
from judgekit.records.call_options import CallOptions
from judgekit.records.models import Model, ModelSettings, listed, with_defaults
from judgekit.records.paths import Location


class Scoring(ModelSettings, CallOptions):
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
