"""The result of `compare` and `winrate`."""

import re
import shlex

from judgekit.errors import count
from judgekit.records.estimate import Estimate
from judgekit.reporting import trust
from judgekit.reporting.blocks import (
    ABSENT,
    Finding,
    Section,
    Table,
    Tone,
    counts_line,
    number,
    percent,
    points,
    rate,
    table,
)
from judgekit.reporting.view import View
from judgekit.results.winrate import ModelWinRate, WinRateResult

MOST_NAMED = 3


class WinRateView(View[WinRateResult]):
    def findings(self) -> list[Finding]:
        calibration = self.result.judges[0] if self.result.judges else None
        scored = [model for model in self.result.models if model.win_rate]
        if not scored:
            return [Finding("No win rate: fewer than two prompts were scored.", "bad")]
        findings = [*map(self._finding, scored)] if len(scored) <= MOST_NAMED else [self._headline(scored)]
        findings += [
            Finding(
                f"{model.model}'s answers look constant or cut short, which can game a judge.",
                "bad",
            )
            for model in scored[:MOST_NAMED]
            if model.near_constant or (model.length and model.length.cut_short)
        ]
        findings += [_versus_finding(model) for model in scored[: MOST_NAMED + 1] if model.versus]
        if trust.is_poor(self.result.position, calibration):
            findings = [
                Finding("By this judge: " + re.sub("^By the judge[:,] ", "", finding.text)) for finding in findings
            ]
        subject = "This jury" if self.result.jurors else f"The judge {self.result.rater}"
        return findings + (
            [] if self.result.by_people else trust.trust_findings(self.result.position, calibration, subject)
        )

    def _headline(self, scored: list[ModelWinRate]) -> Finding:
        sides, best = [_side(model.lc_win_rate or model.win_rate) for model in scored], scored[0]
        text = (
            f"{self._tally(sides)} The highest {'length-controlled ' * bool(best.lc_win_rate)}win rate is "
            f"{best.model}'s, {rate(best.lc_win_rate or best.win_rate)}."
        )
        if corrected := {model.model: people for model in scored if (people := model.corrected_win_rate)}:
            first = max(corrected, key=lambda name: corrected[name].value)
            text = (
                f"By the judge: {text} Corrected by people's labels: {self._tally([*map(_side, corrected.values())])} "
                f"The highest is {first}'s, {rate(corrected[first])}."
            )
        return Finding(text)

    def _tally(self, sides: list[int]) -> str:
        return (
            f"Of {count(len(sides), 'model')}, {sides.count(1)} beat {self.result.baseline}, "
            f"{sides.count(-1)} lose to it and "
            f"{sides.count(0)} can't be told from it."
        )

    def _finding(self, model: ModelWinRate) -> Finding:
        raw, controlled = _side(model.win_rate), _side(model.lc_win_rate or model.win_rate)
        figures = f"win rate {rate(model.win_rate)}"
        if model.lc_win_rate:
            figures += f", length-controlled {rate(model.lc_win_rate)}"
        verbs = {1: "beats", -1: "loses to", 0: "can't be told apart from"}
        claim = f"{model.model} {verbs[raw]} {self.result.baseline}"
        if controlled != raw:
            claim += ", but at equal length " + {1: "it wins", -1: "it loses", 0: "that is not established"}[controlled]
        if people := model.corrected_win_rate:
            figures += f". Corrected by people's labels it is {rate(people)}"
            if _side(people) != raw:
                claim, controlled = f"By the judge, {claim}", -raw
        tones: dict[int, Tone] = {2: "good", -2: "bad"}
        return Finding(f"{claim}: {figures}.", tones.get(raw + controlled, "unsure"))

    def sections(self) -> list[Section]:
        sections = [self._rates()]
        if any(model.versus for model in self.result.models):
            sections.append(self._versus())
        if any(model.correction for model in self.result.models):
            sections.append(self._corrections())
        if self.result.jurors:
            sections.append(self._jurors())
        if any(model.length for model in self.result.models):
            sections.append(self._lengths())
        if any(model.categories for model in self.result.models):
            sections.append(self._categories())
        if self.result.position.pairs:
            sections.append(trust.position_section(self.result.position))
        if self.result.judges:
            sections.append(trust.agreement_section(self.result.judges))
        if self.result.counts.failed:
            sections.append(self._failures())
        return sections

    def _rates(self) -> Section:
        headers = ["Model", "Win rate", "Length-controlled", "Human-corrected", "WB-Reward", "Arena-Hard score"]
        rows = [
            [
                model.model,
                rate(model.win_rate),
                rate(model.lc_win_rate) + (" *" if model.length and model.length.extrapolated else ""),
                rate(model.corrected_win_rate),
                number(model.wb_reward, 1, 100),
                number(model.arena_hard_score, 1, 100),
                f"{model.wins:,}/{model.ties:,}/{model.losses:,}",
                f"{model.counts.failed:,}" if self.result.counts.failed else ABSENT,
            ]
            for model in self.result.models
        ]
        parts: list[Table | str] = [
            table([*headers, "Won/tied/lost", "Failed"], rows),
            counts_line(self.result.counts, "comparisons"),
        ]
        if any(model.length and model.length.extrapolated for model in self.result.models):
            parts.append("* An extrapolation: few answers are near the baseline's length.")
        parts += {model.length.caveat for model in self.result.models if model.length and model.lc_win_rate}
        return Section(f"Against {self.result.baseline}, with 95% intervals", parts)

    def _versus(self) -> Section:
        paired = [(model.model, model.versus) for model in self.result.models if model.versus]
        rows = [
            [
                name,
                points(gap.difference),
                points(gap.lc_difference),
                f"{gap.difference.n:,}" if gap.difference else "0",
            ]
            for name, gap in paired
        ]
        headers = ["Model", "Win rate, points", "Length-controlled, points", "Shared prompts"]
        return Section(f"Paired difference from {paired[0][1].model}", [table(headers, rows)])

    def _corrections(self) -> Section:
        rows = [
            [
                model.model,
                rate(found.estimate),
                rate(found.labels_alone),
                f"{found.labelled:,}",
                f"{found.labels_worth:,}",
                "needs more prompts" if found.more_labels_needed is None else f"{found.more_labels_needed:,}",
            ]
            for model in self.result.models
            if (found := model.correction)
        ]
        more = f"More for a width of {100 * self.result.target_width:g} points"
        note = "The win rate that people would give. It holds only if the labelled pairs are a random sample."
        legend = "Worth: how many labels it would take to be as precise without the judge."
        return Section(
            "Corrected by people's labels",
            [table(["Model", "Corrected", "Labels alone", "Labels", "Worth", more], rows), note, legend],
        )

    def _jurors(self) -> Section:
        rows = [
            [
                juror.rater,
                model.model,
                rate(model.win_rate),
                rate(model.lc_win_rate),
                rate(juror.position.consistency),
                f"{model.counts.failed:,}",
            ]
            for juror in self.result.jurors
            for model in juror.models
        ]
        headers = ["Judge", "Model", "Win rate", "Length-controlled", "Same in both orders", "Failed"]
        return Section("Each judge of the jury", [table(headers, rows, 2)])

    def _lengths(self) -> Section:
        rows = [
            [
                model.model,
                f"{length.length_gap:+,.0f}",
                percent(length.longer_share, 0),
                percent(length.overlap, 0),
                number(length.length_effect),
                f"{length.applied_effect:.2f}",
            ]
            for model in self.result.models
            if (length := model.length)
        ]
        headers = ["Model", "Mean gap", "Longer on", "Overlap", "Effect, log-odds", "Taken out"]
        legend = (
            "Overlap: 100% when each side is the longer equally often, 0% when one always is. Effect: what a far "
            "longer answer gains. Taken out: that effect after shrinkage, which the controlled rate removes."
        )
        return Section("Length", [table(headers, rows), legend], detail=len(rows) > MOST_NAMED)

    def _categories(self) -> Section:
        rows = [
            [
                model.model,
                part.category,
                rate(part.win_rate),
                rate(part.lc_win_rate),
                f"{part.win_rate.n:,}" if part.win_rate else "1",
            ]
            for model in self.result.models
            for part in model.categories
        ]
        headers = ["Model", "Category", "Win rate", "Length-controlled", "Prompts"]
        return Section("By category", [table(headers, rows, 2)], detail=len(rows) > 16)

    def _failures(self) -> Section:
        rows = [
            [
                model.model,
                f"{model.counts.failed:,}",
                percent(model.counts.failed_share),
                " to ".join(map(percent, bounds)),
            ]
            for model in self.result.models
            if (bounds := model.failure_bounds)
        ]
        reasons = ", ".join(f"{reason} {times:,}" for reason, times in self.result.failure_reasons.items())
        headers = ["Model", "Failed", "Share", "Win rate if all were losses, or wins"]
        return Section(
            "Failures", [table(headers, rows), f"Reasons: {reasons}. A failure is never counted as a score."]
        )

    def next_steps(self) -> list[str]:
        if not self.result.out:
            return []
        is_checked = self.result.judges and self.result.judges[0].label_kind == "human"
        advice = f"judgekit label {shlex.quote(self.result.out)}    # check the judge against your own choices"
        return [f"Open {self.result.out}/report.html", *([] if is_checked or self.result.incomplete else [advice])]


def _versus_finding(model: ModelWinRate) -> Finding:
    assert model.versus
    gap = model.versus
    if gap.difference is None:
        return Finding(f"{model.model} and {gap.model} share too few scored prompts to be compared.", "unsure")
    sides = {_side(figure, 0) for figure in (gap.difference, gap.lc_difference) if figure}
    verb = "is ahead of" if sides == {1} else "is behind" if sides == {-1} else "is not clearly apart from"
    controlled = f", length-controlled {points(gap.lc_difference)}" if gap.lc_difference else ""
    return Finding(f"{model.model} {verb} {gap.model}: {points(gap.difference)} points{controlled}.")


def _side(estimate: Estimate | None, level: float = 0.5) -> int:
    return 0 if estimate is None else (estimate.low > level) - (estimate.high < level)
