"""How a trend over several runs reads."""

from judgekit.records.estimate import Estimate
from judgekit.reporting.blocks import ABSENT, Finding, Section, number, points, rate, table
from judgekit.reporting.view import View
from judgekit.results.trend import TrendPoint, TrendResult


class TrendView(View[TrendResult]):
    def _change(self, change: Estimate | None) -> str:
        return points(change) if self.result.are_rates else number(change)

    def findings(self) -> list[Finding]:
        all_points = self.result.points
        of_last_run = [point for point in all_points if point.place == all_points[-1].place]
        return [self._finding(point) for point in of_last_run[:3]]

    def _finding(self, point: TrendPoint) -> Finding:
        if point.breaks:
            changed = " and ".join(point.breaks)
            return Finding(f"{point.run} can't be compared with the run before it: the {changed} changed.", "unsure")
        if point.change is None:
            return Finding(f"{point.model} in {point.run} has no paired change from an earlier run.", "unsure")
        amount = self._change(point.change)
        if self.result.are_rates:
            amount += " points"
        earlier = [other for other in self.result.points if other.series == point.series and other.place < point.place]
        subject = f"Since {earlier[-1].run}, {point.model}'s {self.result.figure.lower()}"
        if point.change.low > 0:
            return Finding(f"{subject} rose: {amount}.", "good")
        if point.change.high < 0:
            return Finding(f"{subject} fell: {amount}.", "bad")
        return Finding(f"{subject} did not clearly move: {amount}.", "unsure")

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
        return [Section("Run by run", [table(headers, rows, 3)], code="trend")]
