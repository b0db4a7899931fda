"""The result of `rank`."""

from judgekit.reporting.blocks import ABSENT, Finding, Section, Table, counts_line, number, percent, rate, table
from judgekit.reporting.view import View
from judgekit.results.rank import RankResult

_MOST_UNMET = 10


class RankView(View[RankResult]):
    def findings(self) -> list[Finding]:
        best, *others = self.result.models
        rivals = [model.model for model in others if model.rank_range[0] == 1]
        equal = f" at equal {self.result.control}" if self.result.control else ""
        claim = f"{best.model} is rated highest{equal}, at {number(best.rating, 0)}"
        if not rivals:
            return [Finding(f"{claim}, and is clearly first.", "good")]
        named = ", ".join(rivals) if len(rivals) <= 3 else f"{len(rivals)} others"
        return [Finding(f"{claim}, but {named} could be first too.", "unsure")]

    def sections(self) -> list[Section]:
        rows = [
            [
                str(model.rank),
                model.model,
                number(model.rating, 0),
                " to ".join(map(str, dict.fromkeys(model.rank_range))),
                f"{model.games:,.0f}",
                (model.flag or ABSENT).replace("_", "-"),
            ]
            for model in self.result.models
        ]
        ratings = table(["", "Model", "Rating", "Possible ranks", "Games", "Record"], rows, 2)
        sections = [Section("Ratings, with 95% intervals", [ratings, counts_line(self.result.counts, "comparisons")])]
        if self.result.style_effects:
            effects = Table(
                ["Feature", "Rating points"],
                [[name, number(effect, 0)] for name, effect in self.result.style_effects.items()],
            )
            note = "The gain from having a feature that the rival lacks. Having twice as much gains a third of it."
            sections.append(Section("Style", [effects, note]))
        unmet = [
            [pair.model, pair.opponent, rate(pair.predicted)] for pair in self.result.head_to_head if not pair.games
        ]
        if 0 < len(unmet) <= _MOST_UNMET:
            sections.append(
                Section("Pairs that never met", [Table(["Model", "Against", "Predicted win rate"], unmet, 2)])
            )
        if len(self.result.models) <= 12:
            met = [
                [pair.model, pair.opponent, rate(pair.predicted), percent(pair.observed), f"{pair.games:,.0f}"]
                for pair in self.result.head_to_head
            ]
            headers = ["Model", "Against", "Predicted win rate", "Observed", "Games"]
            sections.append(Section("Head to head", [Table(headers, met, 2)], detail=True))
        return sections
