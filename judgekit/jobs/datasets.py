"""The job of `datasets`."""

from judgekit.jobs.base import Job, Unused, because
from judgekit.records.paths import Location


class DatasetsJob(Job):
    """List the public sets of people's labels, or fetch one as a file for `calibrate`."""

    argument = "name"

    name: str | None = None
    """The set to fetch. Without it they are listed."""
    out: Location | None = None
    """The file to write. Default: NAME.jsonl."""
    source: Location | None = None
    """A folder that already holds the set's files, to use in place of a download."""

    def unused(self) -> Unused:
        if self.name is None:
            return because("no set is named", "out", "source")
        return {}
