"""`run`: carries out a job, or a job file's steps in order."""

from pathlib import Path
from typing import Any

from judgekit.errors import IncompleteError, InputError
from judgekit.jobs.base import Job
from judgekit.records.base import validate
from judgekit.records.call_options import CallOptions
from judgekit.results.base import Result
from judgekit.results.sharing import WrittenResult
from judgekit.runner.blocking import block_on
from judgekit.runner.ci_files import mark_unfinished
from judgekit.runner.functions import execute
from judgekit.runner.job_files import read_steps


def run(job: Job | str | Path, **options: Any) -> Result:
    """Carry out a job, given as an object or a YAML file. Paths in a file are relative to it.

    A file may list `steps`. They run in order until one fails, and the last one's result is returned. `options`, such
    as `dry_run` or `budget`, apply to each step that calls a model. A budget covers the steps together, and a
    dry run leaves out the other steps.
    """
    return block_on(run_async(job, **options))


async def run_async(job: Job | str | Path, **options: Any) -> Result:
    """The same as `run`, for a program that has an event loop."""
    steps = _steps(job, options)
    only_plans = any(isinstance(step, CallOptions) and step.only_plans for step in steps)
    done: list[Result] = []
    notes: list[str] = []
    for place, step in enumerate(steps):
        if not only_plans:
            for later in steps[place:]:  # an earlier step may have written the same files
                mark_unfinished(dict(later))
        has_only_planned = any(result.needed is not None for result in done)
        if has_only_planned and not (step.calls_a_model and getattr(step, "dry_run", False)):
            if step.calls_a_model:
                notes.append("Later steps that call a model were neither counted nor carried out.")
            continue
        try:
            done.append(await execute(_within_budget(step, done)))
        except IncompleteError as error:
            if error.result:
                error.result = _together([*done, error.result], notes)
            raise
        except InputError as error:
            if not any(result.needed for result in done):
                raise
            notes.append(f"A later step isn't counted, since it needs what the earlier ones would write: {error}")
            break
        if done[-1].exit_code:
            break
    if not notes and any(map(_would_write_more, done[:-1])):
        notes.append("Later steps were counted on the files that are there now. New answers will need more calls.")
    return _together(done, notes) if done else Result(needed=[])


def _steps(job: Job | str | Path, options: dict[str, Any]) -> list[Job]:
    if isinstance(job, str | Path):
        steps = read_steps(Path(job), only_plans=bool(options.get("dry_run") or options.get("export_requests")))
    elif isinstance(job, Job):
        steps = [job]
    else:
        raise InputError(f"run takes a job or a YAML file's path, not a {type(job).__name__}.")
    steps = [_with(step, options) for step in steps]
    if options.get("dry_run"):
        return [step for step in steps if step.calls_a_model]
    return steps


def _within_budget(step: Job, done: list[Result]) -> Job:
    if not (isinstance(step, CallOptions) and step.budget):
        return step
    spent = sum(use.charged or 0 for result in done for use in result.usage)
    return step.model_copy(update={"budget": max(step.budget - spent, 0)})


def _would_write_more(result: Result) -> bool:
    return isinstance(result, WrittenResult) and any(plan.calls for plan in result.needed or ())


def _together(done: list[Result], notes: list[str]) -> Result:
    return done[-1].model_copy(
        update={
            "warnings": list(dict.fromkeys([*notes, *(warning for result in done for warning in result.warnings)])),
            "usage": [use for result in done for use in result.usage],
            "needed": None if done[-1].needed is None else [plan for result in done for plan in result.needed or ()],
        }
    )


def _with(job: Job, options: dict[str, Any]) -> Job:
    given = validate(CallOptions, options)
    if not (options and isinstance(job, CallOptions)):
        return job
    changed = job.model_copy(update={name: getattr(given, name) for name in options})
    validate(CallOptions, {name: getattr(changed, name) for name in CallOptions.model_fields})
    return changed
