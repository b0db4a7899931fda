"""The results of `report`, `label` and `export`."""

import shlex

from judgekit.errors import count
from judgekit.reporting.blocks import Finding
from judgekit.reporting.result import Result


class ReportResult(Result):
    conclusions: list[str]
    """The sentences that the page opens with."""

    def findings(self) -> list[Finding]:
        return [Finding(text) for text in self.conclusions]

    def next_steps(self) -> list[str]:
        return [f"Open {self.out}"]


class LabelResult(Result):
    labels: int
    annotators: list[str]

    def findings(self) -> list[Finding]:
        return [
            Finding(f"{self.out} has {count(self.labels, 'label')} from {count(len(self.annotators), 'annotator')}.")
        ]

    def next_steps(self) -> list[str]:
        run = shlex.quote(str(self.out))
        return [f"judgekit calibrate {run}", f"judgekit report {run} --out report.html"] if self.labels else []


class ExportResult(Result):
    to: str
    rows: int
    configuration: str | None = None
    """The file of Label Studio's labelling configuration."""

    def findings(self) -> list[Finding]:
        return [Finding(f"Wrote {count(self.rows, 'row')} to {self.out}.", "good")]

    def next_steps(self) -> list[str]:
        advice = {
            "sheet": "Fill the winner column with a, b or tie, and leave the columns after it as they are.",
            "label-studio": f"Make a project with {self.configuration}, import the tasks, and export them as JSON.",
        }
        return [advice[self.to], "judgekit calibrate RUN --human FILE"] if self.to in advice else []
