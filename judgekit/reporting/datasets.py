"""The result of `datasets`."""

from judgekit.reporting.blocks import Finding, Section, Table
from judgekit.reporting.view import View
from judgekit.results.datasets import DatasetsResult


class DatasetsView(View[DatasetsResult]):
    def findings(self) -> list[Finding]:
        return (
            [Finding(f"Wrote {self.result.labels:,} labels to {self.result.out}.", "good")]
            if self.result.labels
            else []
        )

    def sections(self) -> list[Section]:
        rows = [[found.name, found.about, found.licence, found.credit] for found in self.result.datasets]
        return [Section("People's labels", [Table(["Name", "What it is", "Licence", "Credit"], rows, 4)])]

    def next_steps(self) -> list[str]:
        if self.result.out:
            return [
                f"judgekit calibrate --human {self.result.out} --judge SPEC --out runs/{self.result.datasets[0].name}"
            ]
        return [f"judgekit datasets {self.result.datasets[0].name}"]
