"""Loads people's labels, and matches them to what was judged."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from judgekit.api.loading import select_raters
from judgekit.calibration.matching import answers_in, match_labels
from judgekit.errors import InputError, count, some
from judgekit.formats.run_folder import RunFolder
from judgekit.formats.votes import read_votes
from judgekit.jobs.audit import AuditJob
from judgekit.jobs.calibrate import CalibrateJob
from judgekit.jobs.reading import ReadingVotes
from judgekit.records.tables import PAIR
from judgekit.stats.comparisons import combine_orders


def read_labels(
    source: Any, job: ReadingVotes, warnings: list[str], annotators: Sequence[str], extras: Sequence[str] = ()
) -> pl.DataFrame:
    """People's votes. A file of only a model's votes serves too, and is called model-labelled."""
    if run := RunFolder.at(source):
        files = list(run.label_files())
        if not files:
            raise InputError(f"{run.path} has no labels yet. Collect some with `judgekit label {run.path}`.")
        labels = pl.concat(read_votes(file, ReadingVotes(), warnings, "human", extras) for file in files)
    else:
        labels = read_votes(source, job, warnings, "human", extras, annotators)
    people = labels.filter(pl.col("rater_kind") == "human")
    if 0 < people.height < labels.height:
        warnings.append(f"{count(labels.height - people.height, 'model-labelled vote')} among the labels are left out.")
    labels = (people if people.height else labels).drop_nulls("p_a")
    if not labels.height:
        raise InputError("The labels are all blank. Fill in a, b or tie for some pairs first.")
    return select_raters(labels, annotators)


def labels_of(job: AuditJob | CalibrateJob, warnings: list[str]) -> pl.DataFrame | None:
    """The labels that a job names, or else those kept with its runs."""
    runs = [run.path for source in job.votes if (run := RunFolder.at(source)) and any(run.label_files())]
    sources = runs if job.human is None else [job.human]
    return pl.concat(read_labels(source, job, warnings, job.annotator) for source in sources) if sources else None


def labels_for(labels: pl.DataFrame, votes: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    """The labels as votes on the judged answers. Raises when none is about a judged pair."""
    notes: list[str] = []
    matched = match_labels(labels, votes, notes)
    pairs = combine_orders(matched)
    astray = pairs.join(combine_orders(votes), on=PAIR, how="anti")
    if astray.height == pairs.height:
        raise InputError(
            " ".join(notes)
            or f"No label is about a judged pair. The labels name {_names(labels)}; the judge saw {_names(votes)}. "
            "If the labels' ids are under another header, pass --columns prompt_id=HEADER."
        )
    if astray.height:
        row = astray.row(0, named=True)
        notes.append(
            f"{astray.height:,} of {pairs.height:,} labels are about pairs that weren't judged, such as "
            f"{row['model_a']} and {row['model_b']} on id {row['prompt_id']}."
        )
    warnings += notes
    return matched


def _names(votes: pl.DataFrame) -> str:
    models, ids = (answers_in(votes)[name].unique().sort() for name in ("model", "prompt_id"))
    return f"the models {some(models)} and ids such as {some(ids[:3])}"
