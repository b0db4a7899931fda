"""`contamination`: signs that a test set was trained on."""

from collections import Counter
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from judgekit.api import loading
from judgekit.api.grades import load_grades
from judgekit.api.own_headers import check_columns
from judgekit.api.running import blocking, planned, too_many_failed
from judgekit.api.runs import Run
from judgekit.errors import InputError, count, shorten, some
from judgekit.formats import corpus
from judgekit.formats.answers import describe
from judgekit.formats.run_folder import RunFolder
from judgekit.formats.test_sets import read_problems
from judgekit.jobs.contamination import ContaminationJob
from judgekit.jobs.reading import Reading
from judgekit.measures import order_test
from judgekit.measures.cutoff import around_cutoff
from judgekit.measures.overlap import FEWEST_TOKENS, Index
from judgekit.measures.scoring import Scored, TextScorer
from judgekit.records.answers import PromptKey
from judgekit.records.base import validate
from judgekit.records.calls import CallFailure
from judgekit.records.prompts import Problem
from judgekit.records.votes import Counts, Failure
from judgekit.results.contamination import ContaminationResult, CutoffScores, Match, OrderTest, Overlap
from judgekit.stats.scores import Scorer

Problems = dict[PromptKey, Problem]
MOST_MATCHES_AN_ITEM = 10


async def contamination_async(test_set: Any, **options: Any) -> ContaminationResult:
    """Run the tests that `options`, ContaminationJob's other fields, ask for: `model`, `corpus` or `grades`."""
    return await execute(validate(ContaminationJob, {"test_set": test_set, **options}))


contamination = blocking(contamination_async)


async def execute(job: ContaminationJob) -> ContaminationResult:
    check_columns(job)
    inputs = [job.test_set, *job.corpus, *job.grades]
    run = Run.open("contamination", job, job.out, inputs) if job.out else Run("contamination", job, RunFolder(Path()))
    problems = read_problems(job.test_set, job.columns, run.warnings)
    if (job.model or job.corpus) and (
        blank := [describe(key, each) for key, each in problems.items() if not each.whole]
    ):
        raise InputError(f'These items have no "text" or "prompt": {some(blank)}.')
    if job.cleaned and job.cleaned.resolve() in [source.resolve() for source in inputs if isinstance(source, Path)]:
        raise InputError(f"{job.cleaned} is an input; write the cleaned corpus elsewhere.")
    paths = corpus.corpus_files(job.corpus, run.warnings)
    cutoff = _cutoff(job, problems, run.warnings) if job.grades else []
    overlap = _overlap(job, paths, problems, run.warnings) if paths and not job.only_plans else None
    order, failed = await _order(job, problems, run) if job.model else ([], None)
    result = ContaminationResult(order=order, overlap=overlap, cutoff=cutoff, warnings=run.warnings)
    if job.only_plans and not job.model:
        return planned(result, job, [], run.warnings)
    return run.finish(result, failed) if job.out else result


async def _order(job: ContaminationJob, problems: Problems, run: Run) -> tuple[list[OrderTest], str | None]:
    texts = [problem.whole for problem in problems.values()]
    shards = order_test.shard_passages(texts, job.shards, job.shuffles, job.seed)
    if order_test.is_arranged(texts, job.shards):
        run.warnings.append(
            "The items are numbered or neighbours are alike, so the published order isn't random. A model that never "
            "saw the set would prefer it too: a small p-value here is no evidence of contamination."
        )
    scorers = [TextScorer(model, name, job.window) for name, model in job.models.items()]
    run.set_judges(scorers)
    tests, counts = [], {}
    async with run.engine() as engine:
        for scorer in scorers:
            said = iter(await scorer.score(engine, [passage for shard in shards for passage in shard]))
            rows = [list(islice(said, len(shard))) for shard in shards]
            totals = [
                own for row in rows if len(own := [each.total for each in row if isinstance(each, Scored)]) == len(row)
            ]
            misses = {n: each for n, row in enumerate(rows, 1) for each in row if isinstance(each, CallFailure)}
            run.failures += [
                Failure(
                    prompt_id=f"shard {n}",
                    models=(scorer.rater,),
                    rater="likelihood",
                    reason=miss.reason,
                    detail=miss.detail,
                )
                for n, miss in misses.items()
            ]
            skipped = len(rows) - len(totals) - len(misses)
            counts[scorer.rater] = Counts(requested=len(rows), scored=len(totals), failed=len(misses), skipped=skipped)
            tests.append(order_test.order_test(scorer.rater, np.array(totals)))
    return tests, too_many_failed(counts, 0.05)


def _overlap(job: ContaminationJob, paths: list[Path], problems: Problems, warnings: list[str]) -> Overlap:
    by_text: dict[str, list[PromptKey]] = {}
    for key, problem in problems.items():
        by_text.setdefault(problem.asked, []).append(key)
    texts, index = list(by_text), Index(list(by_text), job.similarity)
    times, matches = Counter[int](), []
    documents = matching = size = 0
    with corpus.writing(job.cleaned, paths) if job.cleaned else nullcontext(lambda _: None) as keep:
        for chunk in corpus.chunks(paths):
            found = index.search([document.text for document in chunk])
            for each in found:
                times[each.item] += 1
                where, text, _ = chunk[each.document]
                matches += [
                    Match(
                        prompt_id=name,
                        item=shorten(texts[each.item]),
                        where=where,
                        excerpt=shorten(text),
                        method=each.method,
                        similarity=each.similarity,
                    )
                    for name, _ in by_text[texts[each.item]] * (times[each.item] <= MOST_MATCHES_AN_ITEM)
                ]
            tainted = {each.document for each in found}
            for place, document in enumerate(chunk):
                size += len(document.text.encode())
                if place not in tainted:
                    keep(document)
            documents, matching = documents + len(chunk), matching + len(tainted)
        if not size:
            raise InputError("The corpus holds no text.")
    unsearched = [describe(key, problems[key]) for item in index.unsearchable for key in by_text[texts[item]]]
    if unsearched:
        warnings.append(
            f"{count(len(unsearched), 'item')} can't be searched for, having under {FEWEST_TOKENS} words or "
            f"only wording that many items share: {some(unsearched)}."
        )
    return Overlap(
        items=len(problems) - len(unsearched),
        items_found=sum(len(by_text[texts[item]]) for item in times),
        documents=documents,
        documents_matching=matching,
        bytes=size,
        matches=matches,
        cleaned=str(job.cleaned) if job.cleaned else None,
    )


def _cutoff(job: ContaminationJob, problems: Problems, warnings: list[str]) -> list[CutoffScores]:
    assert job.cutoff
    grades = loading.one_rater(load_grades(job.grades, Reading(), warnings), jury=False)
    dates = {name: problem.date for (name, _), problem in problems.items() if problem.date}
    graded = set(grades["prompt_id"])
    if not graded & dates.keys():
        raise InputError('No graded prompt has a "date" in the test set. Check the ids, or pass --columns date=HEADER.')
    if undated := sorted(graded - dates.keys()):
        warnings.append(f"{count(len(undated), 'graded prompt')} left out, for having no date: {some(undated)}.")
    earlier = {name for name, date in dates.items() if date <= job.cutoff}
    return around_cutoff(Scorer(grades, anytime=loading.stopped_early(job.grades)), earlier, dates.keys() - earlier)
