"""The HTML report: one file that works offline."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from judgekit.report.result import Result

_JINJA = Environment(
    loader=PackageLoader("judgekit.report", "page"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def render_page(result: Result) -> str:
    return _JINJA.get_template("report.html").render(result=result)
