"""A judge's and people's grades as votes of yes against no, so that every agreement figure applies to them."""

from dataclasses import replace

import polars as pl

from judgekit.errors import InputError
from judgekit.evidence.evidence import Evidence
from judgekit.records.tables import ANSWER, VOTES, completed
from judgekit.stats.grades import IS_ITEM, answer_scores


def as_votes(
    evidence: Evidence, given: pl.DataFrame, pass_mark: float | None, warnings: list[str]
) -> tuple[Evidence, pl.DataFrame]:
    """The evidence with its grades as votes, and people's grades as labels."""
    judged = evidence.grades
    if not given["item"].count():  # people graded whole answers, so the judge's items are summed
        judged = completed(answer_scores(judged).with_columns(pl.col("score").clip(0)), dict(judged.schema))
    judges_mark, peoples_mark = _pass_marks(judged, given.drop_nulls("score"), pass_mark)
    if (judges_mark, peoples_mark) != (0.5, 0.5):
        whose = "" if judges_mark == peoples_mark else f" from the judge, and {peoples_mark:g} or more from people,"
        warnings.append(
            f"Scores of {judges_mark:g} or more{whose} count as a pass, and agreement is on that. --pass-mark moves "
            "the line."
        )
    evidence = replace(evidence, votes=_votes(judged, judges_mark), grades=judged.clear(), votes_are_grades=True)
    return evidence, _votes(given, peoples_mark)


def _pass_marks(judged: pl.DataFrame, given: pl.DataFrame, chosen: float | None) -> tuple[float, float]:
    """The lowest passing score on each side. One may give marks where the other says yes or no."""
    (judges, judges_top), (peoples, peoples_top) = _middle(judged), _middle(given)
    both_mark = min(judges_top, peoples_top) > 1
    if both_mark and not (judged["scale"].count() and given["scale"].count()):
        judges, judges_top = peoples, peoples_top = _shared_scale(judged, given, chosen)
    if chosen is None:
        return judges, peoples
    top = judges_top if judges_top > 1 else peoples_top
    if not (1 if both_mark else 0) < chosen <= top:
        raise InputError(f"Scores run up to {top:g}, so --pass-mark {chosen:g} tells none apart.")
    if both_mark and judges_top != peoples_top:
        return chosen, 1 + (chosen - 1) * (peoples_top - 1) / (judges_top - 1)
    is_a_mark = chosen > 1
    if is_a_mark == (judges_top > 1):
        judges = chosen
    if is_a_mark == (peoples_top > 1):
        peoples = chosen
    return judges, peoples


def _shared_scale(judged: pl.DataFrame, given: pl.DataFrame, chosen: float | None) -> tuple[float, float]:
    """Where a side names no scale, both are taken to use the same one, if their marks allow it."""
    middle, top = _middle(pl.concat([judged, given]))
    if any((side["score"] > top).any() for side in (judged, given)):
        raise InputError(
            f'One side names no scale, and gives marks above {top:g}. Put its top mark in a "scale" column.'
        )
    if chosen is None and not all((side["score"] >= middle).any() for side in (judged, given)):
        raise InputError(
            f"The judge or the people never give {middle:g} or more, so their scales may differ. Put each scale's "
            'top mark in a "scale" column, or if they are the same, set --pass-mark.'
        )
    return middle, top


def _middle(grades: pl.DataFrame) -> tuple[float, float]:
    """The middle of the scale and its top, which is the highest score unless the grades name it."""
    scores = grades["score"].drop_nulls().to_numpy()
    top = float(grades["scale"].drop_nulls()[0] if grades["scale"].count() else scores.max(initial=1))
    return 0.5 if top == 1 else (float(scores.min(initial=1)) + top) / 2, top


def _votes(grades: pl.DataFrame, pass_mark: float) -> pl.DataFrame:
    score = pl.col("score")
    is_probability = (
        IS_ITEM & (score.is_between(0, 1).all() & ~score.is_in([0.0, 1.0]).all()).over("rater") & (pass_mark == 0.5)
    )
    # Beginning with the model's name keeps the answer on side a when the sides are sorted.
    item = pl.col("model") + ", " + pl.col("item").fill_null("whole answer")
    table = grades.with_columns(
        **{f"{name}_a": name for name in (*ANSWER[2:], "hash", "response")},
        model_b=item,
        sample_b=0,
        category=pl.coalesce("item", "category"),
        p_a=pl.when(is_probability).then(score).otherwise(score >= pass_mark),
        is_probability=is_probability,
        repeat=0,
        strong=False,
        identical=False,
    )
    return completed(table, VOTES)
