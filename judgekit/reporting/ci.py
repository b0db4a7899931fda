"""A result for continuous integration: JUnit XML, Markdown for a pull request, and a pytest assertion."""

import re
from collections import Counter
from xml.etree import ElementTree

from judgekit.reporting.blocks import Table
from judgekit.reporting.gate import describe, needs
from judgekit.reporting.registry import view_of
from judgekit.reporting.shortcomings import WORST_ANSWERS
from judgekit.reporting.steps import steps_to_show
from judgekit.reporting.terminal import inert
from judgekit.results.base import Result

_MARKUP = re.compile(r"([\\`*_\[\]<>|~#&!$])")
_LINK_OR_MENTION = re.compile(r"(?<=[@:])(?=[\w/])|(?<=www)(?=\.)")


def as_junit(result: Result) -> str:
    """A suite for each step, and a test case for each check.

    Not finishing is an error, a check that isn't passed is a failure, and a step that wasn't run is skipped.
    """
    suites, steps = ElementTree.Element("testsuites"), steps_to_show(result)
    for step in steps if len(steps) > 1 else [result]:
        suites.append(_suite(step, step.step))
    return ElementTree.tostring(suites, encoding="unicode", xml_declaration=False) + "\n"


def _suite(result: Result, step: str | None) -> ElementTree.Element:
    checks = result.gate.checks if result.gate else []
    counts = {
        "tests": len(checks) + 1,
        "failures": sum(check.outcome != "passed" for check in checks),
        "errors": int(bool(result.incomplete)),
        "skipped": int(bool(result.not_run)),
    }
    title = inert(step or "judgekit")
    suite = ElementTree.Element("testsuite", {"name": title, **{name: str(n) for name, n in counts.items()}})
    run = ElementTree.SubElement(suite, "testcase", classname=title, name="the run finished")
    if result.incomplete:
        ElementTree.SubElement(run, "error", message=inert(result.incomplete))
    if result.not_run:
        ElementTree.SubElement(run, "skipped", message=inert(f"not run: {result.not_run}"))
    uses = Counter((check.model, check.figure) for check in checks)
    for check in checks:
        # CI systems merge cases that have one name.
        name = check.figure if uses[check.model, check.figure] == 1 else f"{check.figure}, {needs(check)}"
        group = f"{step}: {check.model}" if step else check.model
        case = ElementTree.SubElement(suite, "testcase", classname=inert(group), name=inert(name))
        if check.outcome != "passed":
            ElementTree.SubElement(case, "failure", type=check.outcome, message=inert(describe(check)))
    ElementTree.SubElement(suite, "system-out").text = str(result)
    return suite


def as_markdown(result: Result) -> str:
    parts = ["## judgekit", *(f"**{_plain(finding.text)}**" for finding in view_of(result).all_findings())]
    for section in view_of(result).all_sections():
        if not section.detail or section.code == WORST_ANSWERS:
            parts += [
                f"### {_plain(section.title)}",
                *(_table(part) if isinstance(part, Table) else _plain(part) for part in section.parts),
            ]
    if result.warnings:
        parts += ["### Warnings", "\n".join(f"- {_plain(warning)}" for warning in result.warnings)]
    return "\n\n".join(parts) + "\n"


def _plain(text: str) -> str:
    """An invisible joiner keeps a name or a prompt from becoming a link, or from notifying someone."""
    return _LINK_OR_MENTION.sub("&#8288;", _MARKUP.sub(r"\\\1", " ".join(inert(text).split())))


def _table(table: Table) -> str:
    rule = ["---" if place < table.text_columns else "---:" for place in range(len(table.headers))]
    lines = [map(_plain, table.headers), iter(rule), *(map(_plain, row) for row in table.rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def assert_passes(result: Result) -> None:
    """For pytest: fails, with the whole summary, unless the result has a gate and passed it."""
    __tracebackhide__ = True
    if result.gate is None:
        raise AssertionError("The result has no gate. Pass fail_under or margin, or mark items as must-pass.")
    if result.exit_code:
        raise AssertionError(str(result))
