"""The result of `datasets`."""

from judgekit.reporting.blocks import Finding, Section, Table
from judgekit.reporting.view import View
from judgekit.results.datasets import DatasetsResult


class DatasetsView(View[DatasetsResult]):
    def findings(self) -> list[Finding]:
        if not self.result.labels:
            return []
        return [Finding(f"Wrote {self.result.labels:,} labels to {self.result.out}.", "good")]

    def sections(self) -> list[Section]:
        rows = [[dataset.name, dataset.about, dataset.licence, dataset.credit] for dataset in self.result.datasets]
        headers = ["Name", "What it is", "Licence", "Credit"]
        return [Section("People's labels", [Table(headers, rows, 4)], code="datasets")]

    def next_steps(self) -> list[str]:
        name = self.result.datasets[0].name
        if self.result.out:
            return [f"judgekit calibrate --human {self.result.out} --judge SPEC --out runs/{name}"]
        return [f"judgekit datasets {name}"]
