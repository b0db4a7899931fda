"""The HTML report: one file that works offline, and runs no script but its own."""

import base64
import hashlib
import json
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from judgekit.reporting.blocks import Finding, Section
from judgekit.reporting.page.charts import Chart, Intervals, Matrix, charts_of
from judgekit.reporting.page.examples import Examples
from judgekit.reporting.registry import view_of
from judgekit.reporting.terminal import inert
from judgekit.results.base import Result

_JINJA = Environment(
    loader=PackageLoader("judgekit.reporting", "page"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: inert(value) if type(value) is str else value,
)
_JINJA.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
_JINJA.tests["intervals"] = lambda chart: isinstance(chart, Intervals)
_JINJA.tests["matrix"] = lambda chart: isinstance(chart, Matrix)

Chapter = list[tuple[Section, Chart | None]]


@dataclass
class Page:
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    chapters: dict[str, Chapter] = field(default_factory=dict)
    examples: Examples | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """Each run's manifest, or the job that made the page."""

    def add(self, title: str, result: Result, rows: pl.DataFrame | None = None, *, leads: bool = False) -> None:
        """A chapter for a result. One that `leads` gives the page its opening sentences."""
        view = view_of(result)
        chapter = _with_charts(self._not_yet_shown(view.all_sections()), charts_of(result, rows))
        if leads:
            self.findings += view.all_findings()
        else:
            sentences = [finding.text for finding in view.findings() if finding not in self.findings]
            if sentences:
                chapter.insert(0, (Section("", list(sentences)), None))
        self.chapters[title] = chapter
        self.warnings += [warning for warning in result.warnings if warning not in self.warnings]

    def _not_yet_shown(self, sections: list[Section]) -> list[Section]:
        """Results overlap: a win rate and an audit both have a section on position, for example."""
        shown = {section.code for chapter in self.chapters.values() for section, _ in chapter if section.code}
        return [section for section in sections if section.code not in shown]

    def render(self) -> str:
        script = (files(__package__) / "report.js").read_text("utf-8")
        style = (files(__package__) / "report.css").read_text("utf-8")
        return _JINJA.get_template("report.html").render(
            page=self,
            settings={name: json.dumps(value, indent=2, ensure_ascii=False) for name, value in self.settings.items()},
            style=Markup(style),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )


def _with_charts(sections: list[Section], charts: dict[str, Chart]) -> Chapter:
    """Each chart goes to the first section that has its code."""
    unplaced = dict(charts)
    chapter: Chapter = [(section, unplaced.pop(section.code, None)) for section in sections]
    # With many models there is no head-to-head table, but the matrix is still worth showing.
    if "head_to_head" in unplaced:
        chapter.append((Section("Head to head", code="head_to_head"), unplaced["head_to_head"]))
    return chapter


def fragment(result: Result) -> str:
    """For a notebook, which has styles of its own."""
    return _JINJA.get_template("fragment.html").render(result=result, view=view_of(result))
