"""How a trend over several runs reads."""

from judgekit.records.estimate import Estimate
from judgekit.reporting.blocks import ABSENT, Finding, Section, number, points, rate, table
from judgekit.reporting.view import View
from judgekit.results.trend import TrendPoint, TrendResult


class TrendView(View[TrendResult]):
    def _change(self, change: Estimate | None) -> str:
        return points(change) if self.result.are_rates else number(change)

    def findings(self) -> list[Finding]:
        return [self._finding(point) for point in self.result.points if point.place == self.result.points[-1].place][:3]

    def _finding(self, point: TrendPoint) -> Finding:
        if point.breaks:
            changed = " and ".join(point.breaks)
            return Finding(f"{point.run} can't be compared with the run before it: the {changed} changed.", "unsure")
        if point.change is None:
            return Finding(f"{point.model} in {point.run} has no paired change from an earlier run.", "unsure")
        by = f"{self._change(point.change)}{' points' * self.result.are_rates}"
        verb = "rose" if point.change.low > 0 else "fell" if point.change.high < 0 else "did not clearly move"
        before = [other for other in self.result.points if other.series == point.series and other.place < point.place][
            -1
        ]
        text = f"Since {before.run}, {point.model}'s {self.result.figure.lower()} {verb}: {by}."
        return Finding(text, "good" if verb == "rose" else "bad" if verb == "fell" else "unsure")

    def sections(self) -> list[Section]:
        rows = [
            [
                f"{point.place}. {point.run}",
                point.date[:10],
                point.model,
                rate(point.value) if self.result.are_rates else number(point.value),
                rate(point.lc_win_rate),
                self._change(point.change),
                ", ".join(point.breaks) or ABSENT,
            ]
            for point in self.result.points
        ]
        headers = [
            "Run",
            "Date",
            "Model",
            self.result.figure,
            "Length-controlled",
            "Paired change",
            "Line breaks at a new",
        ]
        return [Section("Run by run", [table(headers, rows, 3)])]
