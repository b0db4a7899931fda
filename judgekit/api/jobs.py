"""`run` and `init`: jobs as YAML files, and their JSON Schema."""

import importlib
import inspect
import json
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

from pydantic.json_schema import models_json_schema

from judgekit.api.running import blocking
from judgekit.errors import InputError, some
from judgekit.formats import files
from judgekit.formats.yaml_files import read_yaml
from judgekit.records.base import Record, suggest, validate
from judgekit.records.commands import COMMANDS
from judgekit.report.result import Result

SCHEMA_FILE = "judgekit.schema.json"


async def run_async(job: Record | str | Path) -> Result:
    """Carry out a job, given as an object or a YAML file. Paths in a file are relative to it."""
    if isinstance(job, str | Path):
        job = _job_from(read_yaml(Path(job)), str(job), Path(job).parent)
    command = next((name for name, kind in COMMANDS.items() if isinstance(job, kind)), None)
    if command is None:
        raise InputError(f"run takes a job or a YAML file's path, not a {type(job).__name__}.")
    outcome = importlib.import_module(f"judgekit.api.{command}").execute(job)
    result: Result = await outcome if inspect.isawaitable(outcome) else outcome
    return result


run = blocking(run_async)


def _job_from(fields: dict[str, Any], where: str, folder: Path) -> Record:
    # Flags have dashes, so people write them here too. A key with no value is a line left unfinished.
    fields = {str(name).replace("-", "_"): value for name, value in fields.items() if value is not None}
    command = str(fields.pop("command", "compare"))
    if command not in COMMANDS:
        raise InputError(
            f'{where}: the command "{command}" is unknown.{suggest(command, COMMANDS)} Use {some(COMMANDS, 30)}.'
        )
    return validate(COMMANDS[command], fields, where, {"folder": folder})


def job_schema() -> dict[str, Any]:
    """The JSON Schema of a job file, for editors."""
    _, schema = models_json_schema([(kind, "validation") for kind in COMMANDS.values()])
    for command, kind in COMMANDS.items():
        definition = schema["$defs"][kind.__name__]
        definition["properties"]["command"] = {"const": command}
        if command != "compare":
            definition["required"] = ["command", *definition.get("required", ())]
    jobs = [{"$ref": f"#/$defs/{kind.__name__}"} for kind in COMMANDS.values()]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "judgekit job", "anyOf": jobs, **schema}


def init(path: str | Path = "job.yaml") -> Path:
    """Write a commented job file, and beside it the schema that lets an editor check it."""
    path = Path(path)
    if path.exists():
        raise InputError(f"{path} already exists; name another file.")
    files.write_text(path, (package_files("judgekit.api") / "job.yaml").read_text(encoding="utf-8"))
    files.write_text(path.with_name(SCHEMA_FILE), json.dumps(job_schema(), indent=2) + "\n")
    return path
