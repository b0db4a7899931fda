"""The results of `grade` and `scores`, and of the commands that prepare for them."""

from judgekit.errors import shorten, some
from judgekit.records.estimate import Estimate
from judgekit.reporting.blocks import (
    ABSENT,
    Finding,
    Section,
    Table,
    counts_line,
    dollars,
    number,
    percent,
    points,
    rate,
    table,
)
from judgekit.reporting.view import View
from judgekit.results.scores import ModelScore, ScoresResult
from judgekit.results.sharing import WrittenResult

_MOST_NAMED = 3
_SHOWN_REGRESSIONS = 8


def against_chance(score: Estimate, chance: float) -> str:
    verb = "is above" if score.low > chance else "is below" if score.high < chance else "can't be told from"
    return f"which {verb} guessing ({chance:.1%})"


class ScoresView(View[ScoresResult]):
    def _score(self, estimate: Estimate | None) -> str:
        return rate(estimate) if self.result.are_rates else number(estimate)

    def _change(self, estimate: Estimate | None) -> str:
        return points(estimate) if self.result.are_rates else number(estimate)

    def findings(self) -> list[Finding]:
        scored = [model for model in self.result.models if model.score]
        if not scored:
            return [Finding("No score: fewer than two prompts were scored.", "bad")]
        named = [model for model in scored if model.model != self.result.baseline][:_MOST_NAMED] or scored
        findings = [self._finding(model) for model in named]
        for model in named:
            if model.pass_at:
                findings.append(
                    Finding(
                        f"{model.model}: pass@{self.result.pass_at} is {rate(model.pass_at)}, "
                        f"and all {self.result.pass_at} succeed {rate(model.pass_all)}."
                    )
                )
            if misses := [f"{item.miss}: {rate(item.missed)}" for item in model.items if item.miss]:
                findings.append(Finding(f"{model.model}: {'; '.join(misses)}."))
        return findings

    def _finding(self, model: ModelScore) -> Finding:
        claim, change = f"{model.model} scores {self._score(model.score)}", model.difference
        if model.score and model.chance:
            claim += f", {against_chance(model.score, model.chance)}"
        if change is None:
            return Finding(f"{claim}.")
        by = f"{self._change(change)}{' points' * self.result.are_rates}"
        if change.low > 0:
            return Finding(f"{claim}, and is better than {self.result.baseline}: {by}.", "good")
        if change.high < 0:
            return Finding(f"{claim}, and is worse than {self.result.baseline}: {by}.", "bad")
        return Finding(f"{claim}, and can't be told apart from {self.result.baseline}: {by}.", "unsure")

    def sections(self) -> list[Section]:
        change = "Change, points" if self.result.are_rates else "Change"
        rows = [
            [
                model.model,
                self._score(model.score),
                percent(model.chance),
                number(model.wb_score),
                self._change(model.difference),
                f"{model.paired.better:,}/{model.paired.worse:,}" if model.paired else ABSENT,
                f"{model.paired.mcnemar_p:.2g}" if model.paired and model.paired.mcnemar_p is not None else ABSENT,
                f"{model.counts.failed:,}" if self.result.counts.failed else ABSENT,
                "{:.3f} to {:.3f}".format(*model.failure_bounds) if model.failure_bounds else ABSENT,
            ]
            for model in self.result.models
        ]
        headers = [
            "Model",
            "Score",
            "Chance",
            "WB-Score",
            change,
            "Better/worse",
            "McNemar's p",
            "Failed",
            "At worst, at best",
        ]
        notes = [counts_line(self.result.counts, "answers")]
        if self.result.failure_reasons:
            notes.append(
                "Failures: " + ", ".join(f"{reason} {n:,}" for reason, n in self.result.failure_reasons.items()) + "."
            )
        if self.result.excluded:
            notes.append(f"Excluded: {some(self.result.excluded)}.")
        sections = [Section("Scores, with 95% intervals", [table(headers, rows), *notes])]
        if any(model.pass_at or model.cost_per_task for model in self.result.models):
            sections.append(self._attempts())
        by_item = [
            [m.model, part.item, self._score(part.passed), self._change(part.difference)]
            for m in self.result.models
            for part in m.items
        ]
        by_category = [
            [m.model, part.category, self._score(part.score), self._change(part.difference)]
            for m in self.result.models
            for part in m.categories
        ]
        for name, figure, rows in (("Item", "Passed", by_item), ("Category", "Score", by_category)):
            if rows:
                sections.append(
                    Section(
                        f"By {name.lower()}", [table(["Model", name, figure, change], rows, 2)], detail=len(rows) > 24
                    )
                )
        return sections + [
            self._regressions(model) for model in self.result.models if model.paired and model.paired.regressions
        ]

    def _attempts(self) -> Section:
        rows = [
            [
                model.model,
                some(name + " (not clearly)" * (name not in model.clearly_beaten_by) for name in model.beaten_by)
                or ABSENT,
                rate(model.pass_at),
                rate(model.pass_all),
                *(
                    f"{dollars(c.value)} ({dollars(c.low)} to {dollars(c.high)})" if c else ABSENT
                    for c in (model.cost_per_task, model.cost_per_success)
                ),
            ]
            for model in self.result.models
        ]
        headers = [
            "System",
            "Beaten on score and cost by",
            f"pass@{self.result.pass_at}",
            f"All {self.result.pass_at}",
            "Cost a task",
            "Cost a success",
        ]
        return Section("Attempts and cost", [table(headers, rows)])

    def _regressions(self, model: ModelScore) -> Section:
        assert model.paired
        rows = [
            [
                shorten(each.prompt_id, 20),
                shorten(each.prompt or ABSENT, 44),
                ", ".join(each.items) or ABSENT,
                f"{each.before:.2f}",
                f"{each.after:.2f}",
            ]
            for each in model.paired.regressions[:_SHOWN_REGRESSIONS]
        ]
        parts: list[Table | str] = [Table(["Id", "Prompt", "Items lost", "Before", "After"], rows, 3)]
        parts += [f"The worst {len(rows)} of {model.paired.worse:,}."] * (model.paired.worse > len(rows))
        return Section(f"What got worse in {model.model}", parts, detail=len(self.result.models) > _MOST_NAMED)

    def next_steps(self) -> list[str]:
        return [f"Open {self.result.out}/report.html"] if self.result.out else []


class WrittenView(View[WrittenResult]):
    def findings(self) -> list[Finding]:
        result = self.result
        written = f"{result.out} has {result.counts.scored:,} of {result.counts.requested:,} {result.what}."
        return (
            [Finding(written, "good" if self.result.counts.scored == self.result.counts.requested else "unsure")]
            if self.result.out
            else []
        )
