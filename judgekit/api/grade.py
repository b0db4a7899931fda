"""`grade`: each answer on its own, against a rubric or a checklist, or from 1 to 10."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from judgekit.api.grades import read_exclusions
from judgekit.api.loading import with_prompts
from judgekit.api.own_headers import check_columns
from judgekit.api.running import announce, blocking, too_many_failed
from judgekit.api.runs import Run
from judgekit.api.scores import check_options, scores_result, unknown_exclusions
from judgekit.errors import InputError
from judgekit.formats.answers import AnswerReader, notes_on
from judgekit.formats.responses import open_prompts, open_responses, records
from judgekit.formats.rubrics import load_rubric
from judgekit.jobs.grade import GradeJob
from judgekit.judging.grading import Grader, Task
from judgekit.measures.answer_keys import KeyGrader
from judgekit.records.answers import AnswerSet
from judgekit.records.base import validate
from judgekit.records.grades import Rubric
from judgekit.records.prompts import Prompt
from judgekit.results.gate import Outlook
from judgekit.results.scores import ScoresResult
from judgekit.stats.forecast import USUAL_SPREAD, outlook
from judgekit.stats.scores import Scorer


async def grade_async(responses: Any, *, out: Any, **options: Any) -> ScoresResult:
    """Grade answers with `judge`, against a `rubric` or `checklist`. `options` are GradeJob's other fields."""
    return await execute(validate(GradeJob, {"responses": responses, "out": out, **options}))


grade = blocking(grade_async)


async def execute(job: GradeJob) -> ScoresResult:
    check_columns(job)
    run = Run.open("grade", job, job.out, [*job.responses, job.prompts, job.checklist])
    rubric = load_rubric(job.rubric)
    is_keyed = isinstance(job.rubric, str) and rubric is not None and rubric.name == "answer-key"
    if len(job.judges) > 1 or not (job.judges or is_keyed):
        raise InputError("grade takes one --judge and at most one --template. To compare judges, see `calibrate`.")
    if is_keyed and (job.scale or job.checklist is not None):
        raise InputError("An answer key gives right or wrong; leave out --scale and --checklist.")
    excluded = read_exclusions(job.exclude, job, run.warnings)
    run.answers, baseline = _read(
        _with_key_column(job) if is_keyed else job, excluded, run.warnings, need_prompts=not is_keyed
    )
    job = job.model_copy(update={"baseline": baseline})
    grader: Grader | KeyGrader
    if is_keyed:
        grader = KeyGrader(run.answers.prompts, Grader(job.judges[0], rubric, scale=False) if job.judges else None)
    else:
        grader = _grader(job, rubric, run)
    run.set_judges([grader])
    planned = grader.planned(_tasks(run.answers))
    check_options(planned, job)
    if job.stop_early and ((job.fail_under is None and job.margin is None) or (rubric and rubric.balanced)):
        raise InputError(
            "--stop-early needs --fail-under or --margin, and a rubric that isn't balanced over categories."
        )
    expected = _outlook(planned, job)
    announce(expected)

    def result_of(grades: pl.DataFrame, warnings: list[str]) -> ScoresResult:
        return scores_result(
            with_prompts(grades, run.answers.prompts), job, excluded, warnings, stopped_early=job.stop_early
        )

    def is_settled(rest: Sequence[Task]) -> bool:
        gate = result_of(pl.concat([run.grades, grader.planned(rest)]), []).gate
        return gate is not None and gate.outcome != "inconclusive"

    async with run.engine() as engine:
        await run.write_checklists(engine)
        tasks = _tasks(run.answers)
        if run.writes_checklists and isinstance(grader, Grader):
            grader.check(tasks, checklists_to_come=True)  # the file may have been edited
        rest = await run.work(
            engine, [grader], tasks, lambda task: task.answer.prompt_id, is_settled if job.stop_early else None
        )
    run.grades = pl.concat([run.grades, grader.planned(rest)])
    result = result_of(run.grades, run.warnings)
    if result.gate:
        result = result.model_copy(update={"gate": result.gate.model_copy(update={"outlook": expected})})
    failed = too_many_failed({model.model: model.counts for model in result.models}, job.max_failed)
    return run.finish(result, failed, baseline=job.baseline)


def _grader(job: GradeJob, rubric: Rubric | None, run: Run) -> Grader:
    run.use_checklist_file(job)
    has_items = rubric or job.checklist is not None or any(prompt.checklist for prompt in run.answers.prompts.values())
    grader = Grader(job.judges[0], rubric, scale=job.scale or not has_items)
    grader.check(_tasks(run.answers), checklists_to_come=run.writes_checklists)
    run.warnings += [
        f'The item "{item.id}" is never asked, since no prompt is in the category "{item.only}".'
        for item in grader.unasked(_tasks(run.answers))
    ]
    return grader


def _with_key_column(job: GradeJob) -> GradeJob:
    """An "answer" or a "solution" beside a response, or in the file of prompts, is the key."""
    opened = [open_responses(source, job.columns, []) for source in job.responses]
    listed = [] if job.prompts is None else [open_prompts(job.prompts, job.columns, [])]
    if any("reference" in rows.columns for rows in (*opened, *listed)):
        return job
    for name in ("answer", "solution", "target"):
        columns = job.columns | {"reference": name}
        if any(name in rows.columns for rows in opened):
            return job.model_copy(update={"columns": columns})
        if listed and name in listed[0].own_names:  # read apart, since the responses may be an "answer" too
            prompts = records(open_prompts(job.prompts, columns, []), Prompt)
            return validate(GradeJob, {**dict(job), "prompts": [prompt for _, prompt in prompts]})
    return job


def _outlook(planned: pl.DataFrame, job: GradeJob) -> Outlook | None:
    if job.margin is None:
        return None
    scorer, spread = Scorer(planned), USUAL_SPREAD * (4 if planned["scale"].count() else 1)
    parts = [planned.filter(stratum=name)["prompt_id"].n_unique() for name in scorer.strata]
    prompts = planned["prompt_id"].n_unique()
    return outlook(prompts, job.margin, spread, span=scorer.span, anytime=job.stop_early, parts=parts)


def _read(
    job: GradeJob, excluded: dict[str, str], warnings: list[str], *, need_prompts: bool
) -> tuple[AnswerSet, str | None]:
    """The answers, and the baseline's name. As in `compare`, the baseline may be given as its file."""
    reader = AnswerReader(job, warnings, need_prompts=need_prompts)
    models, answers = reader.read(job.responses, ["model"] * len(job.responses)), reader.answers
    baseline = job.baseline
    for source, own in zip(job.responses, models, strict=True):
        if baseline and baseline not in answers.by_model and isinstance(source, Path) and len(own) == 1:
            baseline = own[0] if source.resolve() == Path(baseline).resolve() else baseline
        elif baseline == job.baseline and baseline in own and isinstance(source, Path):
            namesakes = [name for name in answers.by_model if name.startswith(f"{baseline} (")]
            warnings += [f'Several models are called "{baseline}". The baseline is that of {source}.'] * bool(namesakes)
    if unanswered := len(reader.listed.keys() - answers.prompts.keys()):
        warnings.append(f"No model answers {unanswered:,} of the {len(reader.listed):,} listed prompts.")
    warnings += unknown_exclusions(excluded, {name for name, _ in answers.prompts})
    for key in [key for key in answers.prompts if key[0] in excluded]:
        del answers.prompts[key]
        for given in answers.by_model.values():
            given.pop(key, None)
    warnings += notes_on(answers, answers.by_model, job)
    return answers, baseline


def _tasks(answers: AnswerSet) -> list[Task]:
    return [Task(answers.prompts[answer.key], answer) for answer in answers.all()]
