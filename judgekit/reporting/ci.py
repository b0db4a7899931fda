"""A result for continuous integration: JUnit XML, Markdown for a pull request, and a pytest assertion."""

import re
from xml.etree import ElementTree

from judgekit.reporting.blocks import Table
from judgekit.reporting.gate import describe
from judgekit.reporting.registry import view_of
from judgekit.reporting.terminal import inert
from judgekit.results.base import Result

_MARKUP = re.compile(r"([\\`*_\[\]<>|~#&!$])")
_LINK_OR_MENTION = re.compile(r"(?<=[@:])(?=[\w/])|(?<=www)(?=\.)")


def as_junit(result: Result) -> str:
    """A test case for each check. Not finishing is an error, and a check that isn't passed is a failure."""
    checks = result.gate.checks if result.gate else []
    failures = sum(check.outcome != "passed" for check in checks)
    counts = {"tests": len(checks) + 1, "failures": failures, "errors": int(bool(result.incomplete))}
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        suites, "testsuite", {"name": "judgekit", **{name: str(n) for name, n in counts.items()}}
    )
    run = ElementTree.SubElement(suite, "testcase", classname="judgekit", name="the run finished")
    if result.incomplete:
        ElementTree.SubElement(run, "error", message=inert(result.incomplete))
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=inert(check.model), name=inert(check.figure))
        if check.outcome != "passed":
            ElementTree.SubElement(case, "failure", type=check.outcome, message=inert(describe(check)))
    ElementTree.SubElement(suite, "system-out").text = str(result)
    return ElementTree.tostring(suites, encoding="unicode", xml_declaration=False) + "\n"


def as_markdown(result: Result) -> str:
    parts = ["## judgekit", *(f"**{_plain(finding.text)}**" for finding in view_of(result).all_findings())]
    for section in view_of(result).all_sections():
        if not section.detail:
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
