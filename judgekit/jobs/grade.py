"""The job of `grade`."""

from pydantic import Field

from judgekit.jobs.judging import Checklists, Judging, StoppingEarly
from judgekit.jobs.scores import ScoreOptions
from judgekit.jobs.sources import Sources
from judgekit.records.paths import Location


class GradeJob(ScoreOptions, Checklists, StoppingEarly, Judging):
    """Grade each answer on its own: against a rubric, a checklist or both, or from 1 to 10."""

    responses: Sources = Field(min_length=1)
    """Files of answers."""
    out: Location
    """The folder for the run. Running again resumes."""
    scale: bool = False
    """Give a mark from 1 to 10, with any items as guidance. It is the default where there are no items."""
