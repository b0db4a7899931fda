"""Writes commands.md from the command line's own definitions.

uv run python docs/commands.py
"""

from pathlib import Path

import typer

from judgekit.cli import app

PAGE = Path(__file__).with_suffix(".md")
OPENING = """\
# Commands

`docs/commands.py` generates this page. Each flag is also a key of a job file and an argument of the Python function of
the same name, with underscores for dashes. Options marked * are required, and those marked … can be repeated. Every
command but `init` takes `--json`. Exit codes: 0 done, 1 gate not passed, 2 bad input, 3 couldn't finish.
"""


def _row(parameter):
    is_flag = parameter.opts[0].startswith("-")
    name = f"{parameter.opts[0]} {parameter.metavar or ''}".strip() if is_flag else parameter.name.upper()
    marks = " *" * parameter.required + " …" * (parameter.multiple or parameter.nargs == -1)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in (f"`{name}`{marks}", parameter.help or "")) + " |"


def _table(rows):
    return "\n".join(["| option | meaning |", "| --- | --- |", *rows])


def render():
    parts, groups = [OPENING], {}
    for name, command in typer.main.get_command(app).commands.items():
        own, shared = [], {}
        for parameter in sorted(command.params, key=lambda each: each.opts[0].startswith("-")):
            if parameter.name == "as_json":
                continue
            if group := getattr(parameter, "rich_help_panel", None):
                shared[group] = None
                groups.setdefault(group, {}).setdefault(parameter.name, _row(parameter))
            else:
                own.append(_row(parameter))
        parts += [f"## {name}\n\n{command.help}\n", *([f"{_table(own)}\n"] if own else [])]
        if shared:
            links = (f"[{group.lower()}](#{group.lower().replace(' ', '-').replace(chr(39), '')})" for group in shared)
            parts.append(f"Shared options: {', '.join(links)}.\n")
    parts.append("## Shared options\n")
    parts += [f"### {group}\n\n{_table(rows.values())}\n" for group, rows in groups.items()]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
