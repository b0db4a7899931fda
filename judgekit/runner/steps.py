"""`run`: carries out a job, or a job file's steps in order."""

from pathlib import Path
from typing import Any

from judgekit.errors import IncompleteError, InputError, JudgekitError
from judgekit.gates.checks import gate_of
from judgekit.gates.completion import left_incomplete
from judgekit.jobs.base import Job
from judgekit.records.base import validate
from judgekit.records.call_options import CallOptions
from judgekit.results.base import Result
from judgekit.results.sharing import WrittenResult
from judgekit.runner.after_a_failure import reason_not_to_run
from judgekit.runner.blocking import block_on
from judgekit.runner.ci_files import mark_unfinished
from judgekit.runner.functions import command_of, execute
from judgekit.runner.job_files import read_steps
from judgekit.workflow.ending import write_for_ci


def run(job: Job | str | Path, **options: Any) -> Result:
    """Carry out a job, given as an object or a YAML file. Paths in a file are relative to it.

    A file may list `steps`. They run in order, and after a failed gate only those that spend nothing do. The result is
    the first failed step's, or else the last one's, with every step's in `steps` and all their checks in `gate`.

    `options`, such as `dry_run` or `budget`, apply to each step that calls a model. A budget covers the steps
    together, and a dry run leaves out the other steps.
    """
    return block_on(run_async(job, **options))


async def run_async(job: Job | str | Path, **options: Any) -> Result:
    """The same as `run`, for a program that has an event loop."""
    steps = _steps(job, options)
    if not steps:
        return Result(needed=[])
    if any(isinstance(step, CallOptions) and step.only_plans for step in steps):
        return await _plan(steps)
    if len(steps) == 1:
        mark_unfinished(dict(steps[0]))
        return await execute(steps[0])
    return await _carry_out(steps)


async def _carry_out(steps: list[Job]) -> Result:
    done: list[Result] = []
    for place, step in enumerate(steps):
        for each in steps:  # an earlier step's pass must not stand for the whole job
            mark_unfinished(dict(each))
        try:
            done.append(_named(await _result_of(step, steps, done), steps, place))
        except JudgekitError as error:
            done.append(_named(Result(incomplete=str(error)), steps, place))
            for later in range(place + 1, len(steps)):
                done.append(_named(Result(not_run="an earlier step ended in an error."), steps, later))
            _write_for_ci(steps, done)
            if any(result.gate for result in done):
                error.result = _as_one(done)
            raise
    _write_for_ci(steps, done)
    result = _as_one(done)
    if result.incomplete:
        raise IncompleteError(result.incomplete, result)
    return result


async def _result_of(step: Job, steps: list[Job], done: list[Result]) -> Result:
    if any(result.exit_code for result in done):
        unfinished = [job for job, result in zip(steps, done, strict=False) if result.incomplete or result.not_run]
        unwritten = [out for job in unfinished if (out := getattr(job, "out", None))]
        if reason := await reason_not_to_run(step, unwritten):
            return Result(not_run=reason)
    try:
        return await execute(_within_budget(step, done))
    except IncompleteError as error:
        return error.result or Result(incomplete=str(error))


def _named(result: Result, steps: list[Job], place: int) -> Result:
    about = command_of(steps[place])
    if out := getattr(steps[place], "out", None):
        about += f", {Path(out).name}"
    return result.model_copy(update={"step": f"Step {place + 1} ({about})"})


def _as_one(done: list[Result]) -> Result:
    """The result of the step that did worst, or else of the last, with the gates of them all."""
    worst = max(done, key=lambda result: result.exit_code)
    main = worst if worst.exit_code else done[-1]
    gates = {number: result.gate for number, result in enumerate(done, 1) if result.gate}
    checks = [check.model_copy(update={"step": number}) for number, gate in gates.items() for check in gate.checks]
    gate = None
    if gates:
        gate = gate_of(checks).with_forecasts([forecast for each in gates.values() for forecast in each.forecasts])
        if gate.passed and not all(each.passed for each in gates.values()):  # a gate with no candidate has no checks
            gate = gate.model_copy(update={"outcome": "inconclusive", "passed": False})
    whole = _together(main, done, []).model_copy(update={"steps": done, "step": None, "gate": gate})
    return left_incomplete(whole, main.incomplete)


def _write_for_ci(steps: list[Job], done: list[Result]) -> None:
    """A job's only JUnit or Markdown file covers every step. Of several, each covers the steps that name it."""
    for kind in ("junit", "markdown"):
        paths = [getattr(step, kind, None) for step in steps]
        named = set(filter(None, paths))
        for path in named:
            covered = [result for result, own in zip(done, paths, strict=True) if own == path or len(named) == 1]
            result = _as_one(covered)
            write_for_ci(result, path if kind == "junit" else None, path if kind == "markdown" else None)


async def _plan(steps: list[Job]) -> Result:
    """For a job in which some step only counts its calls, or writes them to a file."""
    done: list[Result] = []
    notes: list[str] = []
    for step in steps:
        has_only_planned = any(result.needed is not None for result in done)
        if has_only_planned and not (step.calls_a_model and getattr(step, "dry_run", False)):
            if step.calls_a_model:
                notes.append("Later steps that call a model were neither counted nor carried out.")
            else:
                notes.append(f"A later step ({command_of(step)}) was not run, since an earlier one only plans.")
            continue
        try:
            done.append(await execute(_within_budget(step, done)))
        except IncompleteError as error:
            if error.result:
                error.result = _together(error.result, [*done, error.result], notes)
            raise
        except InputError as error:
            if not any(result.needed for result in done):
                raise
            notes.append(f"A later step isn't counted, since it needs what the earlier ones would write: {error}")
            break
        if done[-1].exit_code:
            break
    if any(result.gate and result.needed is None for result in done):
        for step in steps:  # one step's pass must not stand for a job that wasn't carried out
            mark_unfinished(dict(step))
    if not notes and any(map(_would_write_more, done[:-1])):
        notes.append("Later steps were counted on the files that are there now. New answers will need more calls.")
    return _together(done[-1], done, notes)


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


def _together(main: Result, done: list[Result], notes: list[str]) -> Result:
    return main.model_copy(
        update={
            "warnings": list(dict.fromkeys([*notes, *(warning for result in done for warning in result.warnings)])),
            "usage": [use for result in done for use in result.usage],
            "needed": None if main.needed is None else [plan for result in done for plan in result.needed or ()],
        }
    )


def _with(job: Job, options: dict[str, Any]) -> Job:
    given = validate(CallOptions, options)
    if not (options and isinstance(job, CallOptions)):
        return job
    changed = job.model_copy(update={name: getattr(given, name) for name in options})
    validate(CallOptions, {name: getattr(changed, name) for name in CallOptions.model_fields})
    return changed
