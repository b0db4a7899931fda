"""`label`: a page on which people label a run's pairs."""

import sys
from typing import Any

import polars as pl

from judgekit.api import loading
from judgekit.api.running import blocking
from judgekit.errors import InputError
from judgekit.formats.run_folder import RunFolder
from judgekit.jobs.label import Drawing, LabelJob
from judgekit.jobs.reading import VoteSources
from judgekit.judging.pairs import pairs_named
from judgekit.labelling.label_queue import LabelQueue
from judgekit.labelling.sample import Drawn, draw
from judgekit.records.answers import AnswerSet
from judgekit.records.base import validate
from judgekit.records.tables import PAIR
from judgekit.results.sharing import LabelResult
from judgekit.stats.comparisons import SCORED, combine_orders


async def label_async(run: Any, **options: Any) -> LabelResult:
    """Serve the labelling page until interrupted. `options` are LabelJob's other fields."""
    return await execute(validate(LabelJob, {"run": run, **options}))


label = blocking(label_async)


async def execute(job: LabelJob) -> LabelResult:
    from judgekit.labelling.server import serve

    run, warnings = RunFolder(job.run), list[str]()
    run.manifest()
    votes = loading.load_votes(VoteSources(votes=[job.run]), warnings)
    label_queue = LabelQueue(pairs_to_label(votes, loading.run_answers(run), job), run.labels)

    def announce(link: str) -> None:
        text = f"{len(label_queue.sample):,} pairs to label. Anyone with this link can label; Ctrl-C stops.\n{link}"
        print(text, file=sys.stderr, flush=True)

    await serve(label_queue, job.host, job.port, announce)
    given = [row for row in label_queue.rows() if row.get("winner")]
    annotators = sorted({str(row.get("rater")) for row in given})
    return LabelResult(labels=len(given), annotators=annotators, out=str(job.run), warnings=warnings)


def pairs_to_label(votes: pl.DataFrame, answers: AnswerSet, job: Drawing, *, by_text: bool = False) -> list[Drawn]:
    """Drawn from every scored pair, easy ones included: a corrected win rate needs a fair sample.

    A label that comes back `by_text` goes to every pair with those texts, so together they get one chance.
    """
    pairs = pairs_named(answers, combine_orders(votes).filter(SCORED).select(PAIR).iter_rows())
    if by_text:
        pairs = list({(pair.a.key, frozenset((pair.a.hash, pair.b.hash))): pair for pair in pairs}.values())
    sample = draw(pairs, job)
    if not sample:
        raise InputError("There is no scored pair with both of its answers to label.")
    return sample
