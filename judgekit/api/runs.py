"""Judges pairs with a job's judges, and writes the run's folder."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import polars as pl

from judgekit.api import loading
from judgekit.api.running import finished, open_engine
from judgekit.errors import IncompleteError, InputError
from judgekit.formats import files
from judgekit.formats.run_folder import RunFolder
from judgekit.formats.votes import vote_rows
from judgekit.judging.pairs import Pair
from judgekit.judging.pairwise import PairwiseJudge
from judgekit.records.answers import AnswerSet
from judgekit.records.calls import Usage
from judgekit.records.options import Judging
from judgekit.records.votes import Failure
from judgekit.report.page import render_page
from judgekit.report.result import Result

R = TypeVar("R", bound=Result)


@dataclass
class Run:
    """What a command has judged so far, and the folder that it goes in."""

    command: str
    job: Judging
    folder: RunFolder
    answers: AnswerSet = field(default_factory=AnswerSet)
    judges: Sequence[PairwiseJudge] = ()
    votes: pl.DataFrame = field(default_factory=pl.DataFrame)
    labels: pl.DataFrame | None = None
    failures: list[Failure] = field(default_factory=list)
    usage: list[Usage] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    stopped: str | None = None

    async def judge(self, pairs: Sequence[Pair]) -> None:
        self.warnings += dict.fromkeys(note for judge in self.judges for note in judge.notes(pairs))
        async with open_engine(self.job, self.folder.path) as engine:
            for judge in self.judges:
                engine.caller(judge.judge, judge.rater)  # a fault in the last judge shows before the first is paid
            judged = [await judge.run(engine, pairs) for judge in self.judges]
        self.votes = pl.concat(each.votes for each in judged)
        self.failures = [failure for each in judged for failure in each.failures]
        self.usage, self.stopped = engine.usage, engine.stopped
        self.warnings += engine.warnings

    def finish(self, result: R, too_many_failed: str | None, **details: Any) -> R:
        """Write the folder. Raises IncompleteError if the run stopped early or too much of it failed."""
        if too_many_failed and self.failures:
            too_many_failed += f" The first: {self.failures[0].detail}"
        result = result.model_copy(update={"usage": self.usage, "incomplete": self.stopped or too_many_failed})
        folder = self.folder
        if self.stopped and folder.manifest_file.exists() and not all(use.calls or use.reused for use in self.usage):
            raise IncompleteError(self.stopped, result)  # a mistyped model name must not wipe the earlier run
        result = result.model_copy(update={"out": str(folder.path)})
        folder.write_answers(self.answers)
        files.write_jsonl(folder.votes, vote_rows(self.votes))
        folder.write_failures(self.failures)
        if self.labels is not None:
            # Hashes tie each label to the answers of today.
            hashed = loading.with_answers(self.labels, self.answers)
            files.write_jsonl(
                folder.imported_labels, vote_rows(hashed.with_columns(prompt=None, response_a=None, response_b=None))
            )
        files.write_text(folder.summary, result.model_dump_json(indent=2) + "\n")
        files.write_text(folder.report, render_page(result))
        judges = [judge.settings() for judge in self.judges]
        folder.write_manifest(self.command, {"job": self.job.model_dump(mode="json"), "judges": judges, **details})
        return finished(result)


def open_run(command: str, job: Judging, out: Any, inputs: Iterable[Any]) -> Run:
    folder = RunFolder(out)
    folder.check_free(inputs, command)
    judges = [PairwiseJudge(judge) for judge in job.judges]
    if len({judge.rater for judge in judges}) < len(judges):
        raise InputError(
            "Two of the judges are the same model with the same settings. Remove one, or give each a name."
        )
    return Run(command, job, folder, judges=judges)
