"""Says whether a judge can be trusted, from its position figures and its agreement with labels."""

from judgekit.reporting.blocks import ABSENT, Finding, Section, number, percent, points, rate, table
from judgekit.results.calibration import JudgeCalibration
from judgekit.results.position import Position

POOR_CONSISTENCY = 0.65
"""A coin keeps its verdict half the time, and good judges 70 to 95% of the time."""


def is_poor(position: Position | None, calibration: JudgeCalibration | None) -> bool:
    return _follows_order(position) or (calibration is not None and calibration.standing == "chance")


def _follows_order(position: Position | None) -> bool:
    return bool(position and position.consistency and position.consistency.high < POOR_CONSISTENCY)


def order_findings(position: Position | None, subject: str = "This judge") -> list[Finding]:
    if not (position and _follows_order(position)):
        return []
    kept = f"it kept its verdict on {position.consistent:,} of {position.pairs:,} pairs when the answers changed places"
    return [Finding(f"{subject} is poor, so don't rely on its verdicts: {kept}.", "bad")]


def trust_findings(
    position: Position | None, calibration: JudgeCalibration | None, subject: str = "This judge"
) -> list[Finding]:
    findings = order_findings(position, subject)
    if calibration:
        findings.append(agreement_finding(calibration, "It" if findings else "The judge"))
    elif not findings:
        findings.append(Finding("The judge has not been checked against people.", "unsure"))
    return findings


def agreement_finding(judge: JudgeCalibration, subject: str) -> Finding:
    by_people = judge.label_kind == "human"
    whom, peers = ("people", "people") if by_people else ("the model-labelled votes", "the labelling models")
    if judge.judge_human is None:
        return Finding(f"{subject} has too few scored pairs in common with the labels to be checked.", "unsure")
    agrees = f"{subject} agrees with {whom} {rate(judge.judge_human)} of the time"
    gap = f"the gap is {points(judge.gap)} points"
    among = f"{peers} agree with each other"
    if judge.gap_rates:
        ours, theirs = map(percent, judge.gap_rates)
        among = f"on the pairs with several labels it agrees {ours} and {among} {theirs}"
    match judge.standing:
        case "chance":
            return Finding(
                f"{agrees}, which is poor: no better than chance, with kappa {number(judge.cohen_kappa)}.", "bad"
            )
        case "worse":
            return Finding(f"{agrees}, which is worse than {peers} do: {among}, so {gap}.", "bad")
        case "as_good":
            return Finding(f"{agrees}, about as well as {peers} do or better: {among}, so {gap}.", "good")
        case "no_ceiling":
            return Finding(
                f"{agrees}, which beats chance. With one label a pair there is no human ceiling to set it against.",
                "unsure",
            )
    known = f"{among}, so {gap}" if judge.gap else f"kappa {number(judge.cohen_kappa)}" if judge.cohen_kappa else ""
    unclear = (
        "whether it matches them" if judge.cohen_kappa and judge.cohen_kappa.low > 0 else "whether that beats chance"
    )
    return Finding(
        f"{agrees}{f'; {known}' if known else ''}. Too few labels to say {unclear}: about "
        f"{judge.more_prompts_needed:,} more labelled prompts would do.",
        "unsure",
    )


def position_section(position: Position) -> Section:
    rows = [
        [
            "Same verdict in both orders",
            rate(position.consistency),
            f"{position.consistent:,} of {position.pairs:,} pairs",
        ],
        ["Votes for the answer shown first", rate(position.first_rate), "50% is fair"],
    ]
    if position.first_probability:
        rows.append(["Probability for the answer shown first", rate(position.first_probability), "50% is fair"])
    return Section("Position", [table(["", "Rate (95% interval)", ""], rows)])


def agreement_section(judges: list[JudgeCalibration]) -> Section:
    by_people = all(judge.label_kind == "human" for judge in judges)
    rows = [
        [
            judge.rater if keep else "",
            "kept" if keep else "dropped" + f" ({percent(judge.share_kept, 0)} left)" * (judge.share_kept is not None),
            rate(figures.judge_human),
            rate(figures.human_human),
            points(figures.gap),
            f"{figures.judge_human.n:,}" if figures.judge_human else ABSENT,
        ]
        for judge in judges
        for keep, figures in ((True, judge.with_ties), (False, judge.without_ties))
    ]
    names = ["Judge-human", "Human-human"] if by_people else ["Judge-label", "Label-label"]
    notes = [] if by_people else ["These labels are model-labelled, not people's."]
    if all(judge.with_ties.human_human is None for judge in judges):
        notes.append("Human-human agreement is unknown: it needs pairs that two people have labelled.")
    else:
        notes.append("The gap uses only the pairs with several labels, so it can differ from the columns' difference.")
    title = "Agreement with people" if by_people else "Agreement with model-labelled votes"
    return Section(title, [table(["Judge", "Ties", *names, "Gap, points", "Prompts"], rows, 2), *notes])
