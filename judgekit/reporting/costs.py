"""How calls and their cost read: those made, and those planned."""

import shlex

from judgekit.errors import count, some
from judgekit.records.calls import CallsNeeded, Usage
from judgekit.reporting.blocks import ABSENT, Finding, Section, dollars, table


def usage_section(usages: list[Usage]) -> Section:
    rows = [
        [
            usage.name,
            *(f"{n:,}" for n in (usage.calls, usage.reused, usage.input_tokens, usage.output_tokens)),
            *(f"{n:,}" if n else ABSENT for n in (usage.cached_tokens, usage.reasoning_tokens)),
            dollars(usage.cost),
            dollars(usage.new_cost) if usage.reused and usage.cost else ABSENT,
        ]
        for usage in usages
    ]
    headers = ["Model", "Calls", "Reused", "Tokens in", "Out", "Cached", "Reasoning", "Cost", "Paid now"]
    return Section("Calls", [table(headers, rows)])


def _between(cost: tuple[float, float] | None) -> str:
    return "unknown" if cost is None else " to ".join(dict.fromkeys(map(dollars, cost)))


def plan_findings(plans: list[CallsNeeded], file: str | None) -> list[Finding]:
    calls = sum(plan.calls for plan in plans)
    if not calls:
        return [Finding("No call is needed" + (": every request has been made already." if plans else "."), "good")]
    if file:
        return [Finding(f"Wrote {count(calls, 'request')} to {file}. No call was made.")]
    needs = f"Dry run: this needs {count(calls, 'call')}"
    if unpriced := [plan.name for plan in plans if plan.cost is None]:
        return [Finding(f"{needs}. The price of {some(unpriced)} is unknown; give it with --price IN,OUT.", "unsure")]
    low, high = (sum(plan.cost[end] for plan in plans if plan.cost) for end in (0, 1))
    return [Finding(f"{needs}, which should cost {_between((low, high))}.")]


def plan_section(plans: list[CallsNeeded]) -> Section:
    rows = [
        [
            plan.name,
            *(f"{n:,}" for n in (plan.calls, plan.reused)),
            *(f"{low:,} to {high:,}" for low, high in (plan.input_tokens, plan.output_tokens)),
            _between(plan.cost),
        ]
        for plan in plans
    ]
    note = (
        "Retries are not counted. Until 20 replies are stored to go by, the high end has every reply use all of "
        "--max-tokens."
    )
    return Section("Calls to come", [table(["Model", "Calls", "Stored", "Tokens in", "Out", "Cost"], rows), note])


def plan_steps(plans: list[CallsNeeded], file: str | None) -> list[str]:
    if not any(plan.calls for plan in plans) or not file:
        return []
    return [
        f"vllm run-batch -i {shlex.quote(file)} -o results.jsonl --model MODEL",
        "Then run this command again, with --import-results results.jsonl in place of --export-requests.",
    ]
