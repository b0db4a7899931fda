"""How a run's calls are stored, capped and sent."""

from typing import Self

from pydantic import Field, model_validator

from judgekit.records.base import Record
from judgekit.records.paths import Location


class CallOptions(Record):
    """Cost and storage."""

    cache: Location | None = None
    """A store of replies to share between runs: a folder, or a .sqlite file. Default: in the run's folder."""
    dry_run: bool = False
    """Say how many calls are needed and what they may cost, and make none."""
    budget: float | None = Field(default=None, ge=0)
    """The most dollars to spend now, calls in flight included. Running again goes on from there."""
    batch: bool = False
    """Use the provider's batch API: half the price, within a day."""
    batch_size: int = Field(default=100_000, ge=1, le=1_000_000)
    """The most requests waiting in batches at once."""
    export_requests: Location | None = None
    """Write the calls that are needed to this batch file, for `vllm run-batch`, and make none."""
    import_results: Location | None = None
    """Take replies from that batch's output, and make no calls."""
    ray: str | None = None
    """The address of a Ray cluster to make the calls on, or auto for the one on this machine."""
    ray_workers: int | None = Field(default=None, ge=1, le=10_000)
    """Default: one for each GPU, or else for each machine."""

    @model_validator(mode="after")
    def _one_way_of_calling(self) -> Self:
        through_files = self.export_requests or self.import_results
        if through_files and (self.dry_run or self.batch or self.ray):
            raise ValueError("with a file of requests or results no call is made; leave out dry_run, batch and ray.")
        if self.batch and self.ray:
            raise ValueError("a batch runs at the provider, not on a cluster; leave out batch or ray.")
        if self.ray == "local" or (self.ray_workers and not self.ray):
            raise ValueError("start a cluster with `ray start --head`, and give its address to --ray.")
        return self

    @property
    def only_plans(self) -> bool:
        return self.dry_run or self.export_requests is not None
