"""The job of `generate`."""

from pydantic import Field

from judgekit.jobs.sources import Renames, Source
from judgekit.records.call_options import CallOptions
from judgekit.records.models import Model, ModelSettings, with_defaults
from judgekit.records.paths import Location


class GenerateJob(ModelSettings, CallOptions):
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
