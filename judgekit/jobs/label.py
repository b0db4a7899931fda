"""The job of `label`."""

from pydantic import Field

from judgekit.jobs.base import Job, Options
from judgekit.records.paths import Location


class Drawing(Options):
    """Drawing pairs."""

    size: int = Field(default=100, ge=1)
    """Pairs, drawn at random. A larger draw extends a smaller one."""
    shared: float = Field(default=0.3, ge=0, le=1)
    """The share of them that every annotator labels, which measures how well people agree."""
    seed: int = Field(default=0, ge=0)
    """For the draw."""


class LabelJob(Drawing, Job):
    """Serve a page on which people label a run's pairs, blind."""

    argument = "run"

    run: Location
    """The folder of a run. Labels go into its labels.jsonl."""
    host: str = "127.0.0.1"
    """The address to listen on. The page is plain HTTP, so use another only on a network that you trust."""
    port: int = Field(default=0, ge=0, le=65535)
    """Default: any free one."""
