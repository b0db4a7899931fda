"""What every command's result has."""

from judgekit.records.base import Record
from judgekit.records.calls import Usage
from judgekit.report.blocks import Finding, Section, table


class Result(Record):
    """`model_dump()` is what `--json` prints."""

    warnings: list[str] = []
    incomplete: str | None = None
    """Why the command couldn't finish. Its figures then cover only part of the work."""
    usage: list[Usage] = []
    out: str | None = None
    """Where the results were written."""

    @property
    def exit_code(self) -> int:
        return 3 if self.incomplete else 0

    def findings(self) -> list[Finding]:
        return []

    def sections(self) -> list[Section]:
        return []

    def next_steps(self) -> list[str]:
        return []

    def all_findings(self) -> list[Finding]:
        return [Finding(f"Not finished: {self.incomplete}", "bad")] * bool(self.incomplete) + self.findings()

    def all_sections(self) -> list[Section]:
        return self.sections() + [_usage_section(self.usage)] * bool(self.usage)

    def __str__(self) -> str:
        from judgekit.report.terminal import as_text

        return as_text(self)


def _usage_section(usages: list[Usage]) -> Section:
    rows = [
        [usage.name, *(f"{n:,}" for n in (usage.calls, usage.reused, usage.input_tokens, usage.output_tokens))]
        for usage in usages
    ]
    return Section("Calls", [table(["Model", "New calls", "From the store", "Tokens in", "Tokens out"], rows)])
