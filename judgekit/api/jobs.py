"""`run` and `init`: jobs as YAML files, and their JSON Schema."""

import importlib
import inspect
import json
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any, TypeGuard

from pydantic.json_schema import models_json_schema

from judgekit.api.own_headers import check_columns, with_its_share
from judgekit.api.running import blocking, write_for_ci
from judgekit.errors import IncompleteError, InputError, some
from judgekit.formats import files
from judgekit.formats.yaml_files import read_yaml
from judgekit.jobs.calibrate import CalibrateJob
from judgekit.jobs.commands import COMMANDS
from judgekit.jobs.contamination import ContaminationJob
from judgekit.records.base import Record, suggest, validate
from judgekit.records.call_options import CallOptions
from judgekit.results.base import Result
from judgekit.results.sharing import WrittenResult

SCHEMA_FILE = "judgekit.schema.json"
_SAFEGUARDS = ("fail_under", "margin", "gate_on", "must_pass", "rubric", "checklist", "budget", "fail_on_change")


async def run_async(job: Record | str | Path, **options: Any) -> Result:
    """Carry out a job, given as an object or a YAML file. Paths in a file are relative to it.

    A file may list `steps`. They run in order until one fails, and the last one's result is returned. `options`, such
    as `dry_run` or `budget`, apply to each step that calls a model. A budget covers the steps together, and a
    dry run leaves out the other steps.
    """
    steps = _steps_in(Path(job)) if isinstance(job, str | Path) else [job]
    steps = [_with(step, options) for step in steps]
    if options.get("dry_run"):
        steps = [step for step in steps if _calls_a_model(step)]
    only_plans = any(isinstance(step, CallOptions) and step.only_plans for step in steps)
    done: list[Result] = []
    notes: list[str] = []
    for place, step in enumerate(steps):
        for later in () if only_plans else steps[place:]:  # or an earlier "Gate passed" would outlive an error
            write_for_ci(Result(incomplete="it stopped before it reached this step's result; see its log."), later)
        if isinstance(step, CallOptions) and step.budget:
            step = step.model_copy(
                update={"budget": max(step.budget - sum(use.charged or 0 for each in done for use in each.usage), 0)}
            )
        if any(each.needed is not None for each in done) and not (_calls_a_model(step) and step.dry_run):
            if _calls_a_model(step):
                notes.append("Later steps that call a model were neither counted nor carried out.")
            continue
        try:
            done.append(await _execute(step))
        except IncompleteError as error:
            error.result = error.result and _together([*done, error.result], notes)
            raise
        except InputError as error:
            if not any(each.needed for each in done):
                raise
            notes.append(f"A later step isn't counted, since it needs what the earlier ones would write: {error}")
            break
        if done[-1].exit_code:
            break
    if not notes and any(isinstance(r, WrittenResult) and any(p.calls for p in r.needed or ()) for r in done[:-1]):
        notes.append("Later steps were counted on the files that are there now. New answers will need more calls.")
    return _together(done, notes) if done else Result(needed=[])


def _calls_a_model(step: Record) -> TypeGuard[CallOptions]:
    if isinstance(step, CalibrateJob):
        return bool(step.judge)
    return bool(step.model) if isinstance(step, ContaminationJob) else isinstance(step, CallOptions)


def _together(done: list[Result], notes: list[str]) -> Result:
    return done[-1].model_copy(
        update={
            "warnings": list(dict.fromkeys([*notes, *(warning for result in done for warning in result.warnings)])),
            "usage": [use for result in done for use in result.usage],
            "needed": None if done[-1].needed is None else [plan for result in done for plan in result.needed or ()],
        }
    )


def _with(job: Record, options: dict[str, Any]) -> Record:
    given = validate(CallOptions, options)
    if not (options and isinstance(job, CallOptions)):
        return job
    changed = job.model_copy(update={name: getattr(given, name) for name in options})
    validate(CallOptions, {name: getattr(changed, name) for name in CallOptions.model_fields})
    return changed


async def _execute(job: Record) -> Result:
    command = next((name for name, kind in COMMANDS.items() if isinstance(job, kind)), None)
    if command is None:
        raise InputError(f"run takes a job or a YAML file's path, not a {type(job).__name__}.")
    outcome = importlib.import_module(f"judgekit.api.{command}").execute(job)
    result: Result = await outcome if inspect.isawaitable(outcome) else outcome
    return result


run = blocking(run_async)


def _steps_in(path: Path) -> list[Record]:
    """Every step is checked before the first runs. Keys beside `steps` apply to each step that has them."""
    fields = _keys(read_yaml(path), path)
    if "steps" not in fields:
        return [_job_from(fields, {}, str(path), path.parent)]
    steps = fields.pop("steps")
    if not isinstance(steps, list) or not steps or not all(isinstance(step, dict) for step in steps):
        raise InputError(f'{path}: steps must be a list of jobs, each with a "command".')
    jobs = [_job_from(_keys(step, path), fields, f"{path}, step {n}", path.parent) for n, step in enumerate(steps, 1)]
    known = {name for job in jobs for name in type(job).model_fields}
    for name in fields.keys() - known:
        raise InputError(f'{path}: no step takes "{name}".{suggest(name, known)}')
    sharing = [n for n, step in enumerate(steps) if getattr(jobs[n], "columns", None) and not step.get("columns")]
    if sharing:
        check_columns(*(jobs[n] for n in sharing))
    return [with_its_share(job) if n in sharing else job for n, job in enumerate(jobs)]


def _keys(fields: dict[Any, Any], path: Path) -> dict[str, Any]:
    """Flags have dashes, so people write them here too. A key with no value is a line left unfinished."""
    named = {str(name).replace("-", "_"): value for name, value in fields.items()}
    if blank := [name for name in _SAFEGUARDS if name in named and named[name] in (None, "")]:
        raise InputError(f"{path}: {some(blank)} has no value, which would turn it off. Give one, or remove the line.")
    return {name: value for name, value in named.items() if value is not None}


def _job_from(fields: dict[str, Any], shared: dict[str, Any], where: str, folder: Path) -> Record:
    command = str(fields.pop("command", "compare"))
    if command not in COMMANDS:
        raise InputError(
            f'{where}: the command "{command}" is unknown.{suggest(command, COMMANDS)} Use {some(COMMANDS, 30)}.'
        )
    return validate(
        COMMANDS[command],
        {name: value for name, value in shared.items() if name in COMMANDS[command].model_fields} | fields,
        where,
        {"folder": folder},
    )


def job_schema() -> dict[str, Any]:
    """The JSON Schema of a job file, for editors."""
    _, schema = models_json_schema([(kind, "validation") for kind in COMMANDS.values()])
    for command, kind in COMMANDS.items():
        definition = schema["$defs"][kind.__name__]
        definition["properties"]["command"] = {"const": command}
        if command != "compare":
            definition["required"] = ["command", *definition.get("required", ())]
    jobs: list[dict[str, Any]] = [{"$ref": f"#/$defs/{kind.__name__}"} for kind in COMMANDS.values()]
    steps = {"type": "array", "items": {"type": "object", "properties": {"command": {"enum": list(COMMANDS)}}}}
    jobs.append({"type": "object", "required": ["steps"], "properties": {"steps": steps}})
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "judgekit job", "anyOf": jobs, **schema}


def init(path: str | Path = "job.yaml") -> Path:
    """Write a commented job file, and beside it the schema that lets an editor check it."""
    path = Path(path)
    if path.exists():
        raise InputError(f"{path} already exists; name another file.")
    files.write_text(path, (package_files("judgekit.api") / "job.yaml").read_text(encoding="utf-8"))
    files.write_text(path.with_name(SCHEMA_FILE), json.dumps(job_schema(), indent=2) + "\n")
    return path
