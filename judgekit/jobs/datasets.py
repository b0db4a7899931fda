"""The job of `datasets`."""

from judgekit.records.base import Record
from judgekit.records.paths import Location


class DatasetsJob(Record):
    """List the public sets of people's labels, or fetch one as a file for `calibrate`."""

    name: str | None = None
    """The set to fetch. Without it they are listed."""
    out: Location | None = None
    """The file to write. Default: NAME.jsonl."""
    source: Location | None = None
    """A folder that already holds the set's files, to use in place of a download."""
