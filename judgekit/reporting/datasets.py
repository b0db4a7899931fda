"""The result of `datasets`."""

from judgekit.formats.datasets import Manifest
from judgekit.reporting.blocks import Finding, Section, Table
from judgekit.reporting.result import Result


class DatasetsResult(Result):
    datasets: list[Manifest]
    labels: int | None = None
    """How many were written."""

    def findings(self) -> list[Finding]:
        return [Finding(f"Wrote {self.labels:,} labels to {self.out}.", "good")] if self.labels else []

    def sections(self) -> list[Section]:
        rows = [[found.name, found.about, found.licence, found.credit] for found in self.datasets]
        return [Section("People's labels", [Table(["Name", "What it is", "Licence", "Credit"], rows, 4)])]

    def next_steps(self) -> list[str]:
        if self.out:
            return [f"judgekit calibrate --human {self.out} --judge SPEC --out runs/{self.datasets[0].name}"]
        return [f"judgekit datasets {self.datasets[0].name}"]
