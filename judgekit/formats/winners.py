"""Who won: the words that people use for it, and sheets with a column for each annotator."""

import re
from collections.abc import Iterable, Mapping

import polars as pl

from judgekit.errors import InputError, some
from judgekit.formats.columns import Columns

OUTCOMES = {"a": 1.0, "b": 0.0, "tie": 0.5}
WINNERS = (
    OUTCOMES
    | {
        f"{word}{gap}{side}": OUTCOMES[side]
        for word in ("model", "response", "answer")
        for gap in "_ "
        for side in "ab"
    }
    | dict.fromkeys(("both_bad", "tie (bothbad)", "tie (inconsistent)"), 0.5)
)
_LIKE_OUTCOMES = {
    "a=1,b=2,tie=0": ["1", "2", "0"],
    "a=left,b=right,tie=same": ["left", "right", "same", "equal"],
    "a=first,b=second,tie=same": ["first", "second", "same", "equal"],
}
"""Words that can't be read unasked, since 1 and 0 might as well mean won and lost."""
_NOT_A_PERSON = re.compile(
    r"(?<![a-z])(majority|consensus|gold|final|truth|correct|expected|pred(icted|iction)?|auto|llm|gpt|judge(?!_?\d)|model"
    r"|order|position|shown|side|longer|shorter|batch|round|version|group|variant|difficulty|confidence)(?![a-z])"
)


def own_winners(words: Mapping[str, str]) -> dict[str, float]:
    if unknown := words.keys() - OUTCOMES.keys():
        raise InputError(f"winners: {some(sorted(unknown))} is not an outcome; write a=WORD,b=WORD,tie=WORD.")
    winners = {}
    for outcome, spellings in words.items():
        for word in spellings.split("|"):
            winners[" ".join(word.lower().split())] = OUTCOMES[outcome]
    return winners


def outcomes(columns: Columns, name: str, winners: dict[str, float]) -> pl.Series:
    try:
        return columns.choice(name, winners, pl.Float64, 'use "a", "b" or "tie", or name your own words with --winners')
    except InputError:
        if mostly(columns, name, winners):
            raise
        flag = _winners_flag(columns, name)
        if flag is None:
            raise
    raise InputError(f"{columns.rows.name}: say what the words in {name} mean, for example with {flag}.")


def winners_by_name(columns: Columns, winners: dict[str, float]) -> None:
    """People often write the winning model's name."""
    if not all(name in columns for name in ("winner", "model_a", "model_b")):
        return
    if all(word.strip().lower() in winners for word in columns.text("winner").drop_nulls().unique()):
        return
    winner, model_a, model_b = (columns.word(name) for name in ("winner", "model_a", "model_b"))
    is_outcome = winner.str.to_lowercase().is_in(list(winners))
    columns.frame = columns.frame.with_columns(
        winner=pl.when(is_outcome | (model_a == model_b))
        .then(winner)
        .when(winner == model_a)
        .then(pl.lit("a"))
        .when(winner == model_b)
        .then(pl.lit("b"))
        .otherwise(winner)
    )


def mostly(columns: Columns, name: str, words: Iterable[str]) -> bool:
    """Whether more than half of the column's filled cells are among `words`."""
    filled = columns.word(name).drop_nulls().str.to_lowercase()
    return bool(2 * filled.is_in(list(words)).sum() > len(filled))


def _winners_flag(columns: Columns, name: str) -> str | None:
    """The flag that would make the column readable, if its words are a common set."""
    for mapping, words in _LIKE_OUTCOMES.items():
        if mostly(columns, name, words):
            return f"--winners {mapping}"
    return None


def with_first_annotator(columns: Columns, others: list[str], winners: dict[str, float]) -> list[str]:
    """Beside "Annotator 2", a column headed "Annotator" holds labels and not names."""
    stem = next((name for name in ("rater", "judge", "annotator") if name in columns.rows.own_names), None)
    if stem is None or "rater" not in columns or not any(re.fullmatch(rf"{stem}_?\d+", name) for name in others):
        return others
    original = columns.frame
    columns.frame = original.rename({"rater": f"{stem}_first"})
    if mostly(columns, f"{stem}_first", winners):
        return [f"{stem}_first", *others]
    columns.frame = original
    return others


def annotator_columns(
    columns: Columns, others: list[str], winners: dict[str, float], warnings: list[str], *, guess: bool
) -> list[str]:
    """The columns that mostly hold outcomes. With `guess`, not those whose names suggest something else."""
    where = columns.rows.name
    found = [name for name in others if mostly(columns, name, winners)]
    flags = {name: _winners_flag(columns, name) for name in others if name not in found}
    unread = {name: flag for name, flag in flags.items() if flag}
    if not found and unread:
        raise InputError(
            f"{where}: say what the words in {some(unread)} mean, for example with {next(iter(unread.values()))}. "
            "If those aren't outcomes, name the column that is with --columns winner=HEADER."
        )
    if not found:
        lack = columns.rows.lacks('"winner" column, nor one of a, b and tie for each annotator', "winner")
        raise InputError(f"{lack} If outcomes have other names, pass for example --winners a=1,b=2,tie=0.")
    for name, flag in flags.items():
        if flag or columns.word(name).str.to_lowercase().is_in(list(winners)).any():
            warning = f'{where}: the column "{name}" is left out, since most of it is not a, b or tie.'
            if flag:
                warning += f" If it is an annotator's, pass for example {flag}."
            warnings.append(warning)
    people = [name for name in found if not _NOT_A_PERSON.search(name)]
    if not guess or not people:
        return found
    if doubtful := [name for name in found if name not in people]:
        warnings.append(f"{where}: these columns don't seem to be people's, and are left out: {some(doubtful, 20)}.")
    return people


def stack_annotators(columns: Columns, annotators: list[str], winners: dict[str, float], warnings: list[str]) -> None:
    """Turn a column for each annotator into a row for each."""
    for name in annotators:
        outcomes(columns, name, winners)  # a bad cell is reported while its column still has its name
    if len(annotators) == 1 and "rater" in columns:
        warnings.append(f'{columns.rows.name}: the column "{annotators[0]}" was read as the winner.')
        columns.frame = columns.frame.with_columns(winner=pl.col(annotators[0]))
        return
    warnings.append(
        f"{columns.rows.name}: these columns were read as one rater each: {some(annotators, 20)}. "
        "--annotator chooses the columns of people's labels."
    )
    shared = columns.frame.drop(*annotators, "rater", "p_a", "failure", strict=False)
    columns.frame = pl.concat(
        shared.with_columns(columns.word(name).alias("winner"), rater=pl.lit(name)) for name in annotators
    )
