"""The job of `drift`."""

from judgekit.jobs.audit import Tolerance
from judgekit.jobs.judging import Judging
from judgekit.jobs.probe import Sampling
from judgekit.records.paths import Location


class DriftJob(Tolerance, Sampling, Judging):
    """Judge a run's pairs afresh, past the store, and say whether the judge has changed."""

    run: Location
    """The folder of an earlier run. Its judge and template are used again, with any settings given here."""
    out: Location
    """The folder for the fresh votes."""
    fail_on_change: bool = False
    """Exit with 1 unless the judge is shown to be unchanged."""
