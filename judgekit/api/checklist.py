"""`checklist`: questions for each prompt, kept in a file that people edit."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from judgekit.api.own_headers import check_columns
from judgekit.api.running import blocking, finished, open_engine, planned, too_many_failed
from judgekit.engine.engine import Engine
from judgekit.errors import InputError, count, some
from judgekit.formats.answers import describe, other_columns, read_prompts
from judgekit.formats.writing import format_of, write_rows
from judgekit.jobs.checklist import ChecklistJob
from judgekit.jobs.reading import Reading
from judgekit.judging.checklists import write_checklists
from judgekit.records.answers import PromptKey
from judgekit.records.base import validate
from judgekit.records.calls import CallFailure
from judgekit.records.models import Judge
from judgekit.records.prompts import Message, Prompt
from judgekit.records.text import prompt_key
from judgekit.records.votes import Counts
from judgekit.results.sharing import WrittenResult

Prompts = dict[PromptKey, Prompt]


async def checklist_async(prompts: Any, *, judge: Any, out: Any, **options: Any) -> WrittenResult:
    """Write a checklist for each prompt that lacks one. `options` are ChecklistJob's other fields."""
    return await execute(validate(ChecklistJob, {"prompts": prompts, "judge": judge, "out": out, **options}))


checklist = blocking(checklist_async)


async def execute(job: ChecklistJob) -> WrittenResult:
    check_columns(job)
    warnings: list[str] = []
    check_output(job.out, job.prompts)
    if job.template:
        raise InputError("checklist takes no --template. Edit the checklists that it writes instead.")
    prompts = read_prompts(job.prompts, validate(Reading, {"columns": job.columns}), warnings, need_text=True)
    async with open_engine(job, store_beside(job.out)) as engine:
        misses = await fill_checklists(engine, job.judges, prompts, job.out, warnings, holds_all=True)
    written = sum(bool(prompt.checklist) for prompt in prompts.values())
    counts = Counts(
        requested=len(prompts), scored=written, failed=len(misses), skipped=len(prompts) - written - len(misses)
    )
    incomplete = engine.stopped or too_many_failed({"the checklists": counts}, job.max_failed)
    result = WrittenResult(
        what="checklists",
        counts=counts,
        out=str(job.out) if written else None,
        usage=engine.usage,
        incomplete=incomplete,
        warnings=warnings + engine.warnings,
    )
    return (
        finished(result, job)
        if engine.needed is None
        else planned(result, job, engine.needed, warnings + engine.warnings)
    )


def check_output(out: Path, source: Any) -> None:
    format_of(out)
    if isinstance(source, Path) and source.resolve() == out.resolve():
        raise InputError(f"{out} is the file of prompts; choose another --out.")


def store_beside(out: Path) -> Path:
    return out.with_name(f"{out.name}.sqlite")


def attach_checklists(prompts: Prompts, saved: Prompts) -> list[PromptKey]:
    """Give each prompt its saved checklist, by id or else by text. Returns those saved for another wording."""
    by_text = {(prompt_key(*_asked(saved, key)), key[1]): key for key, each in saved.items() if each.user_turns}
    outdated = []
    for key, prompt in prompts.items():
        asked = _asked(prompts, key)
        options = [name for name in (key, by_text.get((prompt_key(*asked), key[1]))) if name and name in saved]
        found = next((saved[name] for name in options if _fits(saved[name], _asked(saved, name), prompt, asked)), None)
        outdated += [key] if key in saved and not found else []
        if found and found.checklist:
            prompts[key] = prompt.model_copy(update={"checklist": found.checklist})
    return outdated


def _asked(prompts: Prompts, key: PromptKey) -> tuple[str, ...]:
    """The user's turns so far. The row of a later turn may hold only its own."""
    turns, earlier = prompts[key].user_turns, (key[0], key[1] - 1)
    return (*_asked(prompts, earlier), *turns) if len(turns) == 1 and earlier in prompts else turns


def _fits(saved: Prompt, written_for: tuple[str, ...], prompt: Prompt, asked: tuple[str, ...]) -> bool:
    """Whatever the saved row says of its prompt and reference must still hold."""
    references = {prompt_key(each.reference) for each in (saved, prompt) if each.reference}
    known = asked[-1:] if len(written_for) == 1 and saved.turn > 1 else asked
    return len(references) < 2 and (not written_for or prompt_key(*written_for) == prompt_key(*known))


def use_checklist_file(source: Any, prompts: Prompts, job: Reading, warnings: list[str]) -> None:
    saved = read_prompts(source, job, warnings)
    if outdated := attach_checklists(prompts, saved):
        names = some(describe(key, prompts[key]) for key in outdated)
        raise InputError(f"The checklists of {names} were written for other prompts or references. Write them again.")
    without = [describe(key, prompt) for key, prompt in prompts.items() if not prompt.checklist]
    if len(without) == len(prompts):
        raise InputError('--checklist: that file has no "checklist" for any of these prompts. Check its ids.')
    if without:
        warnings.append(f"{count(len(without), 'prompt')} came without a checklist: {some(without)}.")


async def fill_checklists(
    engine: Engine,
    writers: Sequence[Judge],
    prompts: Prompts,
    file: Path,
    warnings: list[str],
    *,
    holds_all: bool = False,
) -> list[CallFailure]:
    """Give `prompts` the file's checklists, write the rest, and add them to it. No checklist in it is replaced.

    A prompt's own checklist stands and stays out of the file, unless that `holds_all` and is the one to edit.
    """
    saved = read_prompts(file, Reading(), warnings) if file.exists() else {}
    given = {key: prompt for key, prompt in prompts.items() if prompt.checklist}
    outdated = attach_checklists(prompts, saved)
    if not holds_all:
        prompts |= given
    elif differing := [describe(key, own) for key, own in given.items() if own.checklist != prompts[key].checklist]:
        warnings.append(f"{file} keeps its checklists for {some(differing)}, which differ from the prompts' own.")
    if outdated := [key for key in outdated if holds_all or key not in given]:
        raise InputError(
            f"The prompts {some(describe(key, prompts[key]) for key in outdated)} have changed since their checklists "
            f"were written. Delete those rows from {file} to have new ones, or update the prompts there to keep them."
        )
    lacking = [key for key, prompt in prompts.items() if not prompt.checklist]
    distinct = list({(writer.spec, writer.name): writer for writer in writers}.values())
    talks = (tuple(Message(role="user", content=turn) for turn in _asked(prompts, key)) for key in lacking)
    whole = [prompts[key].model_copy(update={"messages": talk}) for key, talk in zip(lacking, talks, strict=True)]
    outcomes = await write_checklists(engine, distinct, whole)
    for key, questions in zip(lacking, outcomes, strict=True):
        if isinstance(questions, list):
            prompts[key] = validate(Prompt, dict(prompts[key]) | {"checklist": questions})
    new = {
        key: prompt
        for key, prompt in prompts.items()
        if prompt.checklist and not (key in saved and saved[key].checklist) and (holds_all or key not in given)
    }
    if new and not engine.job.dry_run:
        notes = other_columns(file) if saved else {}
        write_rows(file, (_row(prompt) | notes.get(key, {}) for key, prompt in (saved | new).items()))
    misses = [outcome for outcome in outcomes if isinstance(outcome, CallFailure)]
    if misses:
        warnings.append(
            f"No checklist could be written for {count(len(misses), 'prompt')}. The first: {misses[0].detail}"
        )
    return misses


def _row(prompt: Prompt) -> dict[str, Any]:
    """Plain questions stay plain strings, which are easier to edit."""
    row = prompt.model_dump(mode="json", exclude_defaults=True, exclude={"system", "context"})
    is_plain = all(
        item.keys() == {"id", "question"} and item["id"] == str(n) for n, item in enumerate(row.get("checklist", ()), 1)
    )
    return row | {"checklist": [item.question for item in prompt.checklist]} if is_plain else row
