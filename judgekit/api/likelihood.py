"""`likelihood`: how likely models find texts, responses or options."""

from collections.abc import Iterator
from itertools import islice
from string import ascii_uppercase
from typing import Any

import polars as pl

from judgekit.api.own_headers import check_columns
from judgekit.api.running import blocking, too_many_failed
from judgekit.api.runs import Run
from judgekit.errors import InputError, some
from judgekit.formats.answers import describe
from judgekit.formats.test_sets import read_problems
from judgekit.gates.checks import check, decide
from judgekit.jobs.likelihood import LikelihoodJob
from judgekit.measures import likelihood as figures
from judgekit.measures.answer_keys import keys_of
from judgekit.measures.likelihood import Question
from judgekit.measures.scoring import Passage, Scored, TextScorer
from judgekit.records.answers import PromptKey
from judgekit.records.base import suggest, validate
from judgekit.records.calls import CallFailure
from judgekit.records.prompts import Problem
from judgekit.records.tables import GRADES, completed
from judgekit.records.votes import SKIPPED, Counts, Failure
from judgekit.results.gate import Check
from judgekit.results.likelihood import LikelihoodResult, ModelLikelihood

Outcomes = dict[PromptKey, list[Scored] | CallFailure | None]
_IMPOSSIBLE = CallFailure(
    "not_a_distribution", "the reported probabilities can't be a distribution: the options add up to over 1."
)


async def likelihood_async(test_set: Any, *, model: Any, out: Any, **options: Any) -> LikelihoodResult:
    """Score texts, responses or options with one model or several. `options` are LikelihoodJob's other fields."""
    return await execute(validate(LikelihoodJob, {"test_set": test_set, "model": model, "out": out, **options}))


likelihood = blocking(likelihood_async)


async def execute(job: LikelihoodJob) -> LikelihoodResult:
    check_columns(job)
    run = Run.open("likelihood", job, job.out, [job.test_set])
    problems = read_problems(job.test_set, job.columns, run.warnings, samples=True)
    questions, baseline = _questions(problems), _baseline(job)
    if job.fail_under is not None and not (questions and 0 < job.fail_under <= 1):
        raise InputError("--fail-under is an accuracy from 0 to 1, for multiple choice. For texts, use --margin.")
    passages = {key: each.passages(job.orders) for key, each in questions.items()} or _passages(problems, run.warnings)
    scorers = [TextScorer(model, name, job.window, chat=job.chat) for name, model in job.models.items()]
    run.set_judges(scorers)
    outcomes: dict[str, Outcomes] = {}
    async with run.engine() as engine:
        for scorer in scorers:
            said = iter(await scorer.score(engine, [passage for own in passages.values() for passage in own]))
            outcomes[scorer.rater] = {
                key: _whole(list(islice(said, len(own))), questions.get(key)) for key, own in passages.items()
            }
    run.failures = [
        Failure(
            prompt_id=key[0], turn=key[1], models=(name,), rater="likelihood", reason=miss.reason, detail=miss.detail
        )
        for name, own in outcomes.items()
        for key, miss in own.items()
        if isinstance(miss, CallFailure)
    ]
    models = list(
        _on_choices(outcomes, questions, problems, baseline, run)
        if questions
        else _on_texts(outcomes, problems, baseline, run)
    )
    reasons = {(failure.models[0], failure.reason): failure.detail for failure in reversed(run.failures)}
    run.warnings += [f"{name}: some items failed; for one, {detail}" for (name, _), detail in reasons.items()]
    checks = [each for model in models if model.model != baseline for each in _checks(model, job, bool(questions))]
    result = LikelihoodResult(
        models=models,
        baseline=baseline,
        of_choices=bool(questions),
        gate=decide(checks) if checks else None,
        warnings=run.warnings,
    )
    return run.finish(
        result, too_many_failed({model.model: model.counts for model in models}, job.max_failed), baseline=baseline
    )


def _baseline(job: LikelihoodJob) -> str | None:
    names = list(job.models)
    if len(names) < 2 and (job.baseline or job.margin is not None):
        raise InputError("--baseline and --margin need a second --model.")
    if job.baseline and job.baseline not in names:
        raise InputError(
            f'No model is called "{job.baseline}".{suggest(job.baseline, names)} There are: {some(names)}.'
        )
    return job.baseline or (names[0] if names[1:] else None)


def _context(problem: Problem) -> tuple[dict[str, str], ...]:
    turns = [message.model_dump() for message in problem.messages] or [
        {"role": "user", "content": problem.prompt or ""}
    ] * bool(problem.prompt or problem.context)
    if turns:
        turns[-1]["content"] = problem.with_context(turns[-1]["content"])
    return (*[{"role": "system", "content": problem.system}] * bool(problem.system), *turns)


def _questions(problems: dict[PromptKey, Problem]) -> dict[PromptKey, Question]:
    if not any(problem.options for problem in problems.values()):
        return {}
    if lacking := [
        describe(key, each) for key, each in problems.items() if len(each.options) < 2 or not each.user_turns
    ]:
        raise InputError(f"Multiple choice needs a prompt and two options or more, which these lack: {some(lacking)}.")
    keys = keys_of(problems)
    return {
        key: Question(_context(each), each.options, ascii_uppercase.index(keys[key].text))
        for key, each in problems.items()
    }


def _passages(problems: dict[PromptKey, Problem], warnings: list[str]) -> dict[PromptKey, list[Passage]]:
    """The whole file is of one kind, so that a row's prompt is never scored for want of its response."""
    if any(each.response is not None for each in problems.values()):
        found = {key: Passage(each.response or "", _context(each)) for key, each in problems.items()}
    elif any(each.text for each in problems.values()):
        found = {key: Passage(each.text or "") for key, each in problems.items()}
    else:
        found = {key: Passage(each.prompt or "") for key, each in problems.items()}
        warnings.append('With no "response" or "text", the prompts were scored. --columns response=HEADER names one.')
    kept = {key: [passage] for key, passage in found.items() if passage.text.strip()}
    if not kept:
        raise InputError("No row has a text or a response to score.")
    if empty := [describe(key, problems[key]) for key in found if key not in kept]:
        warnings.append(f"Left out, for having nothing to score: {some(empty)}.")
    return kept


def _whole(parts: list[Scored | CallFailure | None], question: Question | None) -> list[Scored] | CallFailure | None:
    scored = [part for part in parts if isinstance(part, Scored)]
    if len(scored) < len(parts):
        return next((part for part in parts if isinstance(part, CallFailure)), None)
    return scored if question is None or question.is_distribution(scored) else _IMPOSSIBLE


def _counts(outcomes: Outcomes) -> Counts:
    scored, failed = (sum(isinstance(each, kind) for each in outcomes.values()) for kind in (list, CallFailure))
    return Counts(requested=len(outcomes), scored=scored, failed=failed, skipped=len(outcomes) - scored - failed)


def _on_texts(
    outcomes: dict[str, Outcomes], problems: dict[PromptKey, Problem], baseline: str | None, run: Run
) -> Iterator[ModelLikelihood]:
    tables = {
        name: figures.text_table(
            [
                (str(problems[key].prompt_id), row, each[0])
                for row, (key, each) in enumerate(own.items())
                if isinstance(each, list)
            ]
        )
        for name, own in outcomes.items()
    }
    if any(_counts(own).scored == 1 for own in outcomes.values()):
        run.warnings.append("With one text, the intervals come from its parts, and say nothing of other texts.")
    if len({table["tokens"].sum() for table in tables.values()}) > 1:
        run.warnings.append("These models' token counts differ, so compare them by bits per byte, never by perplexity.")
    for name, table in tables.items():
        yield ModelLikelihood(
            model=name,
            counts=_counts(outcomes[name]),
            tokens=int(table["tokens"].sum()),
            perplexity=figures.perplexity(table),
            bits_per_byte=figures.bits_per_byte(table),
            difference=figures.extra_bits(table, tables[baseline]) if baseline and name != baseline else None,
        )


def _on_choices(
    outcomes: dict[str, Outcomes],
    questions: dict[PromptKey, Question],
    problems: dict[PromptKey, Problem],
    baseline: str | None,
    run: Run,
) -> Iterator[ModelLikelihood]:
    """Each question also becomes a grade, for `scores` and the report."""
    rows = [
        {
            "prompt_id": key[0],
            "turn": key[1],
            "model": name,
            "category": problems[key].category,
            "prompt": problems[key].prompt,
        }
        | (questions[key].outcome(each) if isinstance(each, list) else {"failure": each.reason if each else SKIPPED})
        for name, own in outcomes.items()
        for key, each in own.items()
    ]
    table = pl.DataFrame(rows, infer_schema_length=None)
    fixed = {"rater": "likelihood", "rater_kind": "model", "sample": 0, "weight": 1.0, "must_pass": False}
    run.grades = completed(table.with_columns(pl.lit(value).alias(name) for name, value in fixed.items()), GRADES)
    scored = {
        str(name): part
        for (name,), part in table.filter(run.grades["score"].is_not_null()).partition_by("model", as_dict=True).items()
    }
    for name, own in outcomes.items():
        before = scored.get(baseline or "") if name != baseline else None
        found = figures.choice_figures(scored[name], before) if name in scored else {}
        yield ModelLikelihood.model_validate({"model": name, "counts": _counts(own), **found})


def _checks(model: ModelLikelihood, job: LikelihoodJob, of_choices: bool) -> Iterator[Check]:
    if job.fail_under is not None:
        yield check(model.model, "accuracy", model.accuracy, job.fail_under)
    if job.margin is not None and of_choices:
        yield check(model.model, "difference", model.difference, -job.margin)
    elif job.margin is not None:
        extra = model.difference
        saved = extra and extra.model_copy(update={"value": -extra.value, "low": -extra.high, "high": -extra.low})
        yield check(model.model, "bits saved on a byte", saved, -job.margin)
