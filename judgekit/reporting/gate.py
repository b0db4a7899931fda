"""How a gate's outcome reads."""

from judgekit.reporting.blocks import ABSENT, Finding, Section, number, table
from judgekit.results.gate import MUST_PASS, Check, Gate, Outlook


def describe(check: Check) -> str:
    if check.estimate is None or check.threshold is None:
        return f"{check.model}, {check.figure}: {check.reason}."
    figure, line = f"{check.model}'s {check.figure} is {number(check.estimate, 3)}", f"{check.threshold:g}"
    if check.outcome == "passed":
        return f"{figure}, at least {line}."
    if check.outcome == "regressed":
        return f"{figure}, below {line}."
    if check.estimate.low >= check.threshold:
        return f"{figure}, but {check.reason}. It must be at least {line} even then."
    remedy = check.reason or f"about {check.more_prompts_needed:,} more prompts would settle it"
    return f"{figure}, which could be on either side of {line}; {remedy}."


def describe_outlook(outlook: Outlook) -> str:
    return (
        f"On {outlook.prompts:,} prompts, a candidate as good as the baseline has about a "
        f"{outlook.chance_if_equal:.0%} chance of passing this gate. A margin of {outlook.margin_supported:.2g} would "
        "let it pass four times in five. That is for a usual spread of outcomes; yours may differ."
    )


def gate_findings(gate: Gate | None) -> list[Finding]:
    if gate is None:
        return []
    if gate.passed:
        is_narrow = all(check.figure == MUST_PASS for check in gate.checks)
        return [Finding(f"Gate passed, on its {MUST_PASS} alone." if is_narrow else "Gate passed.", "good")]
    worst = next(check for check in gate.checks if check.outcome == gate.outcome)
    return [Finding(f"Gate not passed ({gate.outcome}): {describe(worst)}", "bad")]


def gate_sections(gate: Gate | None) -> list[Section]:
    if gate is None:
        return []
    rows = [
        [
            check.model,
            check.figure,
            check.outcome,
            number(check.estimate, 3),
            ABSENT if check.worst_low is None else f"{check.worst_low:.3f}",
            ABSENT if check.threshold is None else f"{check.threshold:g}",
            f"{check.more_prompts_needed:,}" if check.more_prompts_needed else ABSENT,
        ]
        for check in gate.checks
    ]
    headers = ["Model", "Figure", "Outcome", "Value", "At worst", "Needs", "More prompts"]
    return [Section("Gate", [table(headers, rows, 3)], code="gate")]
