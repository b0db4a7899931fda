"""The job of `checklist`."""

from pydantic import Field

from judgekit.jobs.judging import Judging
from judgekit.jobs.sources import Renames, Source
from judgekit.records.models import Judges
from judgekit.records.paths import Location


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
