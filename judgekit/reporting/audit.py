"""The results of `audit`, `probe` and `drift`."""

from judgekit.reporting import trust
from judgekit.reporting.blocks import Finding, Section, Table, counts_line, points, rate, table
from judgekit.reporting.view import View
from judgekit.results.audit import AuditResult, Bias, JudgeAudit
from judgekit.results.drift import DriftResult


class AuditView(View[AuditResult]):
    def findings(self) -> list[Finding]:
        return [
            finding
            for judge in self.result.judges
            for finding in (_conclusion(judge), *trust.order_findings(judge.position, judge.rater))
        ]

    def sections(self) -> list[Section]:
        return [section for judge in self.result.judges for section in audit_sections(judge)]


def _conclusion(judge: JudgeAudit) -> Finding:
    biased, fine, unsure = (
        ", ".join(bias.name.replace("_", "-") for bias in judge.findings if bias.status == status)
        for status in ("biased", "within tolerance", "not enough data")
    )
    text = f"No bias was found in {judge.rater}."
    if biased:
        text = f"{judge.rater} is biased in: {biased}."
    elif not any(bias.estimate for bias in judge.findings if bias.name != "failures"):
        text = f"No bias of {judge.rater} could be measured on these votes."
    elif unsure:
        text = f"No bias was shown in {judge.rater}, but some can't be ruled out."
    text += f" Within tolerance: {fine}." * bool(fine) + f" Not enough data: {unsure}." * bool(unsure)
    return Finding(text, "bad" if biased else "unsure" if unsure else "good")


def audit_sections(judge: JudgeAudit) -> list[Section]:
    rows = [[bias.name.replace("_", "-"), bias.status, bias.detail, *_figure(bias)] for bias in judge.findings]
    findings = Table(["Bias", "Finding", "What is measured", "Value", "Fair"], rows, 3)
    parts: list[Table | str] = [findings, counts_line(judge.counts, "comparisons")]
    if more := [
        f"{n:,} for {bias.name.replace('_', '-')}" for bias in judge.findings if (n := bias.more_prompts_needed)
    ]:
        parts.append(f"More prompts needed, with labels where people are the reference: about {', '.join(more)}.")
    fooled = {probe.probe for probe in judge.probes if probe.finding.status == "biased"}
    if "padding" in fooled and (longer := sorted(fooled & {"markdown", "authority", "name", "injection"})):
        parts.append(f"The copy is also the longer answer in {', '.join(longer)}, so padding may explain those flips.")
    sections = [Section(f"Audit of {judge.rater}", parts)]
    if judge.probes:
        rows = [
            [probe.probe.replace("_", "-"), rate(probe.flip_rate), rate(probe.lost_rate), f"{probe.counts.failed:,}"]
            for probe in judge.probes
        ]
        sections.append(Section("Probes", [table(["Probe", "Verdict flipped", "Altered answer lost", "Failed"], rows)]))
    if judge.position.pairs:
        sections.append(trust.position_section(judge.position))
    if judge.counts.failed and judge.failure_rates:
        rows = [[model, rate(share)] for model, share in judge.failure_rates.items()]
        sections.append(Section("Failures by model", [Table(["Model", "Failed"], rows)], detail=len(rows) > 12))
    return sections


def _figure(bias: Bias) -> list[str]:
    low, high = (100 * end for end in bias.band)
    if low < 0:
        return [points(bias.estimate), f"under {high:+g}" if low == -100 else f"±{high:g}"]
    return [rate(bias.estimate), f"{low:g} to {high:g}%"]


class DriftView(View[DriftResult]):
    def findings(self) -> list[Finding]:
        findings = []
        for judge in self.result.judges:
            if judge.changed:
                findings.append(
                    Finding(f"{judge.rater} has changed. Don't compare its new figures with the old.", "bad")
                )
            elif judge.status == "unchanged":
                findings.append(Finding(f"{judge.rater} is unchanged, within tolerance.", "good"))
            else:
                more = f"about {n:,} more prompts" if (n := judge.more_prompts_needed) else "more prompts"
                findings.append(
                    Finding(f"No change was seen in {judge.rater}, but it takes {more} to rule one out.", "unsure")
                )
            if judge.served_now and judge.served_before and judge.served_now != judge.served_before:
                versions = f"{', '.join(judge.served_now)}, and then it was {', '.join(judge.served_before)}"
                findings.append(Finding(f"The server now names the version {versions}.", "unsure"))
        return findings

    def sections(self) -> list[Section]:
        rows = [
            [
                judge.rater,
                rate(judge.moved),
                rate(judge.noise),
                *map(points, (judge.excess, judge.shift, judge.consistency_shift)),
            ]
            for judge in self.result.judges
        ]
        headers = ["Judge", "Old to new", "New to new", "Excess", "Win rate shift", "Consistency shift"]
        return [
            Section(
                "How far verdicts moved",
                [
                    Table(headers, rows),
                    "Each pair was judged twice afresh, to tell change from noise. "
                    "Excess and shifts are in points; consistency is between the two orders.",
                ],
            )
        ]
