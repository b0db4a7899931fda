"""Chooses whose votes or grades count."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import polars as pl

from judgekit.errors import InputError, count, some
from judgekit.evidence.evidence import Evidence
from judgekit.formats.headers import tidy
from judgekit.records.votes import JuryRule


def select_raters(table: pl.DataFrame, patterns: Sequence[str]) -> pl.DataFrame:
    """The rows of the named raters. A name may leave out its #fingerprint, or use * and ?."""
    if not patterns:
        return table
    names, chosen = table["rater"].unique().sort().to_list(), set[str]()
    for pattern in patterns:
        matches = [name for name in names if pattern in (name, name.rpartition("#")[0]) or fnmatchcase(name, pattern)]
        matches = matches or [name for name in names if fnmatchcase(name, tidy(pattern))]  # as a header is read
        if not matches:
            raise InputError(f'No rater is called "{pattern}". There are: {some(names, 20)}.')
        chosen.update(matches)
    return table.filter(pl.col("rater").is_in(list(chosen)))


def with_one_verdict(
    evidence: Evidence, warnings: list[str], jury: JuryRule | None = None, *, offer_jury: bool = False
) -> Evidence:
    """The votes must be one judge's, people's, or a jury's. A run's own jury needn't be asked for."""
    jury = jury or evidence.jury
    if jury is None:
        check_one_rater(evidence.votes, offer_jury=offer_jury)
        return evidence
    return replace(evidence, votes=_only_jurors(evidence.votes, warnings), jury=jury)


def _only_jurors(votes: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    judges = votes.filter(rater_kind="model")
    if not judges.height:
        warnings.append("These are people's votes, so with --jury a pair counts only if every one of them labelled it.")
    elif left_out := votes.height - judges.height:
        warnings.append(f"{count(left_out, 'vote')} by people left out of the jury. Pass them with --human.")
    return judges if judges.height else votes


def check_one_rater(table: pl.DataFrame, *, offer_jury: bool = False) -> None:
    """People are pooled, but judges never silently: their figures aren't the same thing."""
    raters = table.select(pl.when(pl.col("rater_kind") == "human").then(pl.lit("people")).otherwise("rater").unique())
    if raters.height > 1:
        advice = "Pick one with --rater, or combine them with --jury" if offer_jury else "Pick one with --rater"
        raise InputError(f"These come from several raters: {some(sorted(raters.to_series()), 20)}. {advice}.")
