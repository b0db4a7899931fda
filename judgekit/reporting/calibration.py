"""The result of `calibrate`."""

from judgekit.errors import shorten
from judgekit.reporting import trust
from judgekit.reporting.blocks import ABSENT, Finding, Section, Table, dollars, number, percent, points, rate, table
from judgekit.reporting.view import View
from judgekit.results.calibration import CalibrationResult, JudgeCalibration

_SHOWN_DISAGREEMENTS = 5


class CalibrationView(View[CalibrationResult]):
    def findings(self) -> list[Finding]:
        best, others = self.result.judges[0], [judge for judge in self.result.judges[1:] if judge.judge_human]
        findings = [trust.agreement_finding(judge, judge.rater) for judge in self.result.judges[:3]]
        close = [judge.rater for judge in others if not judge.behind_best or judge.behind_best.high >= 0]
        if others and best.judge_human:
            claim = f"{best.rater} agrees most"
            ending = f", but can't be told from {', '.join(close)}." if close else ", clearly ahead of the others."
            findings.insert(0, Finding(claim + ending))
        if split := self.result.split:
            half = "tuning" if split.half == "tuning" else "held-out"
            looks = f"Looks at the held-out half so far: {split.looks}."
            findings.append(Finding(f"These figures are from the {half} half, of {split.prompts:,} prompts. {looks}"))
        return findings

    def sections(self) -> list[Section]:
        sections = [
            trust.agreement_section(self.result.judges),
            self._measures(),
            *self._alt_test(),
            self._annotators(),
        ]
        for judge in self.result.judges:
            of = f": {judge.rater}" * (len(self.result.judges) > 1)
            sections += [
                Section(title + of, parts, detail or bool(of))
                for title, parts, detail in _details(judge, self.result.of_grades, self.result.unnamed)
            ]
        return sections

    def _measures(self) -> Section:
        measures = {
            "Agreement with the majority": lambda judge: rate(judge.majority.judge),
            "Leave one out: the judge": lambda judge: rate(judge.majority.leave_one_out_judge),
            "Leave one out: a person": lambda judge: rate(judge.majority.leave_one_out_human),
            "Cohen's kappa with each vote": lambda judge: number(judge.cohen_kappa),
            "Brier score": lambda judge: number(judge.brier, 3),
            "Kendall's tau of the rankings": lambda judge: number(judge.ranking and judge.ranking.kendall),
            "Points behind the best, paired": lambda judge: points(judge.behind_best),
            "Failed comparisons": lambda judge: f"{judge.counts.failed:,} of {judge.counts.requested:,}",
            "Cost": lambda judge: dollars(judge.cost) if self.result.usage else ABSENT,
        }
        rows = [[name, *map(measure, self.result.judges)] for name, measure in measures.items()]
        rows = [row for row in rows if set(row[1:]) != {ABSENT}]
        return Section("Other measures", [Table(["", *(judge.rater for judge in self.result.judges)], rows)])

    def _alt_test(self) -> list[Section]:
        tested = [(judge.rater, judge.alt_test) for judge in self.result.judges if judge.alt_test]
        if not tested:
            return []
        rows = [
            [
                name,
                *(f"{percent(won, 0)}, {'passes' if won >= 0.5 else 'fails'}" for won in test.by_epsilon.values()),
                rate(test.advantage_interval),
                str(test.annotators),
            ]
            for name, test in tested
        ]
        headers = ["Judge", *(f"Epsilon {epsilon}" for epsilon in tested[0][1].by_epsilon), "Advantage", "Annotators"]
        note = (
            "The share of annotators that the judge can stand in for. A pass supports replacing one rater, not a "
            "panel, and depends on epsilon: 0.2 suits experts, 0.15 skilled raters and 0.1 a crowd."
        )
        return [Section("Alternative annotator test", [Table(headers, rows), note])]

    def _annotators(self) -> Section:
        people, best = self.result.people, self.result.judges[0]
        summary = f"{people.labels:,} labels on {people.pairs:,} pairs, "
        summary += f"of which {people.pairs_with_several:,} have more than one."
        for name, figure in (
            ("Krippendorff's alpha", people.krippendorff_alpha),
            ("Fleiss' kappa", people.fleiss_kappa),
        ):
            summary += f" {name} {number(figure)}." if figure else ""
        rows = [
            [person.rater, f"{person.labels:,}", rate(person.with_others), rate(best.by_annotator.get(person.rater))]
            for person in people.annotators[:10]
        ]
        more = [f"The busiest 10 of {people.raters:,}; --json lists more."] * (people.raters > 10)
        return Section(
            "Annotators", [summary, table(["Annotator", "Labels", "With the others", "With the judge"], rows), *more]
        )


def _details(judge: JudgeCalibration, of_grades: bool, unnamed: bool) -> list[tuple[str, list[Table | str], bool]]:
    confusion = [[f"Judge: {said}", *(f"{n:,}" for n in row.values())] for said, row in judge.confusion.items()]
    note = (
        "a is the answer in the sheet's first column."
        if unnamed
        else "a is the model whose name comes first in the alphabet."
    )
    note = "a is yes, or a pass; b is no." if of_grades else note
    details: list[tuple[str, list[Table | str], bool]] = [
        ("Confusion", [Table(["", "People: a", "tie", "b"], confusion), note], False)
    ]
    if judge.categories:
        rows = [
            [name, rate(part.judge_human), rate(part.human_human), points(part.gap)]
            for name, part in judge.categories.items()
        ]
        details.append(
            (
                f"Agreement by {'item' if of_grades else 'category'}",
                [table(["Category", "Judge-human", "Human-human", "Gap, points"], rows)],
                len(rows) > 12,
            )
        )
    if judge.reliability:
        rows = [[percent(part.confidence), rate(part.observed), f"{part.labels:,}"] for part in judge.reliability]
        details.append(("Reliability", [Table(["The judge's confidence", "People agree", "Labels"], rows, 0)], False))
    if judge.ranking:
        rows = [[model, *(f"{rating:.0f}" for rating in ratings)] for model, ratings in judge.ranking.ratings.items()]
        details.append(("Ratings", [Table(["Model", "By the judge", "By people"], rows)], True))
    if judge.disagreements:
        rows = [
            [
                shorten(pair.prompt or f"id {pair.prompt_id}", 48),
                f"{pair.model_a} / {pair.model_b}",
                ("tie", *(("yes", "no") if of_grades else (pair.model_a, pair.model_b)))[
                    (pair.judge_score > 0.5) - (pair.judge_score < 0.5)
                ],
                "/".join(map(str, pair.labels.values())),
            ]
            for pair in judge.disagreements[:_SHOWN_DISAGREEMENTS]
        ]
        details.append(
            ("Clearest disagreements", [Table(["Prompt", "a / b", "Judge", "People: a/tie/b"], rows, 3)], False)
        )
    return details
