"""`generate`: answers to a file of prompts."""

from collections import Counter
from pathlib import Path
from typing import Any

from judgekit.api.checklist import check_output, store_beside
from judgekit.api.own_headers import check_columns
from judgekit.api.running import blocking, finished, open_engine, planned
from judgekit.errors import count
from judgekit.formats.answers import read_prompts
from judgekit.formats.files import read_text
from judgekit.formats.writing import write_rows
from judgekit.jobs.generate import GenerateJob
from judgekit.jobs.reading import Reading
from judgekit.judging.generating import generate_answers
from judgekit.records.base import validate
from judgekit.records.text import plain_newlines
from judgekit.records.votes import Counts
from judgekit.results.sharing import WrittenResult


async def generate_async(prompts: Any, *, model: Any, out: Any, **options: Any) -> WrittenResult:
    """Write a model's answers to a file. `model` is a spec or a callable; `options` are GenerateJob's other fields."""
    return await execute(validate(GenerateJob, {"prompts": prompts, "model": model, "out": out, **options}))


generate = blocking(generate_async)


async def execute(job: GenerateJob) -> WrittenResult:
    check_columns(job)
    warnings: list[str] = []
    check_output(job.out, job.prompts)
    prompts = read_prompts(job.prompts, validate(Reading, {"columns": job.columns}), warnings, need_text=True)
    if job.system:
        system = plain_newlines(read_text(job.system)).strip()
        prompts = {key: prompt.model_copy(update={"system": system}) for key, prompt in prompts.items()}
    name = job.name or job.model.name or Path(job.out.name.removesuffix(".gz")).stem
    async with open_engine(job, store_beside(job.out)) as engine:
        rows, misses = await generate_answers(engine, job.answerer, name, prompts, job.samples)
    rows = [] if job.dry_run else rows  # some are stand-ins
    requested, endings = len(prompts) * job.samples, Counter(row["finish_reason"] for row in rows)
    # A file with gaps would be graded as if it were whole. The answers so far are in the store.
    incomplete = engine.stopped or (
        f"{count(len(misses), 'answer')} failed. The first: {misses[0].detail}" if misses else None
    )
    out = job.out.with_name(f"partial-{job.out.name}") if incomplete else job.out
    if rows and not job.only_plans:
        write_rows(out, ({key: value for key, value in row.items() if value is not None} for row in rows))
    if endings["length"]:
        warnings.append(
            f"{count(endings['length'], 'answer')} ran out of room. Raise --max-tokens unless that is the real limit."
        )
    result = WrittenResult(
        what="answers",
        counts=Counts(
            requested=requested, scored=len(rows), failed=len(misses), skipped=requested - len(rows) - len(misses)
        ),
        finish_reasons=dict(endings),
        out=str(out) if rows else None,
        usage=engine.usage,
        incomplete=incomplete,
        warnings=warnings + engine.warnings,
    )
    return (
        finished(result, job)
        if engine.needed is None
        else planned(result, job, engine.needed, warnings + engine.warnings)
    )
