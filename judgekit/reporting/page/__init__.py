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
_JINJA.tests |= {"intervals": lambda chart: isinstance(chart, Intervals), "matrix": lambda c: isinstance(c, Matrix)}


@dataclass
class Page:
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    chapters: dict[str, list[tuple[Section, Chart | None]]] = field(default_factory=dict)
    examples: Examples | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """Each run's manifest, or the job that made the page."""

    def add(self, title: str, result: Result, rows: pl.DataFrame | None = None, *, leads: bool = False) -> None:
        """A chapter for a result. One that `leads` gives the page its opening sentences."""
        charts = {
            opening: chart
            for opening, chart in charts_of(result, rows)
            if not isinstance(chart, Intervals) or (chart.series and chart.rows)
        }
        said = {section.title for chapter in self.chapters.values() for section, _ in chapter}
        sections = [section for section in view_of(result).all_sections() if section.title not in said]
        placed = [(s, charts.pop(next((o for o in charts if s.title.startswith(o)), ""), None)) for s in sections]
        placed += [(Section(opening), chart) for opening, chart in charts.items() if isinstance(chart, Matrix)]
        if leads:
            self.findings += view_of(result).all_findings()
        elif findings := [finding.text for finding in view_of(result).findings() if finding not in self.findings]:
            placed.insert(0, (Section("", list(findings)), None))
        self.chapters[title] = placed
        self.warnings += [warning for warning in result.warnings if warning not in self.warnings]

    def render(self) -> str:
        script, style = ((files(__package__) / name).read_text("utf-8") for name in ("report.js", "report.css"))
        return _JINJA.get_template("report.html").render(
            page=self,
            settings={name: json.dumps(value, indent=2, ensure_ascii=False) for name, value in self.settings.items()},
            style=Markup(style),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )


def fragment(result: Result) -> str:
    """For a notebook, which has styles of its own."""
    return _JINJA.get_template("fragment.html").render(result=result, view=view_of(result))
