"""The command line: it parses, calls the API and prints."""

import gc
import inspect
import io
import json
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from judgekit.cli import flags
from judgekit.errors import IncompleteError, JudgekitError
from judgekit.jobs.commands import COMMANDS
from judgekit.records.base import Record, validate
from judgekit.records.call_options import CallOptions
from judgekit.reporting import terminal

if TYPE_CHECKING:
    from judgekit.results.base import Result

INTERRUPTED = 130
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="markdown"
)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("llm-judgekit"))
        raise typer.Exit


@app.callback()
def _judgekit(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Is this model better, by how much, and can the judge that says so be trusted?

    Exit codes: 0 done, 1 gate not passed, 2 bad input, 3 couldn't finish.
    """


def _carry_out(job: Callable[[], Record | Path], as_json: bool, **options: Any) -> None:
    errors = terminal.console(stderr=True)
    try:
        checked = job()
        from judgekit.api.jobs import run  # late, so that --help and typos are quick

        result: Result = run(checked, **options)
    except JudgekitError as error:
        terminal.say(errors, f"Error: {error}", "red")
        if not isinstance(error, IncompleteError) or error.result is None:
            if as_json:
                print(json.dumps({"error": str(error), "warnings": []}))
            raise typer.Exit(error.exit_code) from None
        result = error.result
    except KeyboardInterrupt:
        terminal.say(errors, "Stopped. Every reply so far is saved; run the same command to resume.")
        raise typer.Exit(INTERRUPTED) from None
    if as_json:
        print(json.dumps(result.model_dump(mode="json"), indent=2, allow_nan=False))
    else:
        terminal.show(result, terminal.console())
    raise typer.Exit(result.exit_code)


def _register(name: str, job: type[Record]) -> None:
    def command(as_json: bool, **given: Any) -> None:
        _carry_out(lambda: validate(job, {key: value for key, value in given.items() if value is not None}), as_json)

    as_json = inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=AsJson)
    parameters = [*flags.parameters(job), as_json]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(name, help=inspect.getdoc(job))(command)


for _name, _job in COMMANDS.items():
    _register(_name, _job)


@app.command("run")
def _run(
    job: Annotated[Path, typer.Argument(help="A YAML job file.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help=CallOptions.model_fields["dry_run"].description)] = False,
    budget: Annotated[float | None, typer.Option(help="The most dollars to spend now, over all the steps.")] = None,
    batch: Annotated[bool, typer.Option("--batch", help=CallOptions.model_fields["batch"].description)] = False,
    cache: Annotated[Path | None, typer.Option(help=CallOptions.model_fields["cache"].description)] = None,
    as_json: AsJson = False,
) -> None:
    """Carry out a job file."""
    given: dict[str, Any] = {"dry_run": dry_run or None, "budget": budget, "batch": batch or None, "cache": cache}
    _carry_out(lambda: job, as_json, **{name: value for name, value in given.items() if value is not None})


@app.command("init")
def _init(file: Annotated[Path, typer.Argument(help="Where to write it.")] = Path("job.yaml")) -> None:
    """Write a commented job file, with a JSON Schema for your editor."""
    from judgekit.api.jobs import init

    try:
        init(file)
    except JudgekitError as error:
        terminal.say(terminal.console(stderr=True), f"Error: {error}", "red")
        raise typer.Exit(error.exit_code) from None
    terminal.say(terminal.console(), f"Wrote {file}. Fill in the judge and your files, then: judgekit run {file}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a narrow console must not lose a finished run's output
    gc.set_threshold(50_000, 20, 100)  # by default, calls in flight set off a full collection again and again
    app(prog_name="judgekit")
