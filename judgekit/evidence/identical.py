"""`compare --by-items` ties identical answers without grading them. One may still share another's grades."""

import polars as pl

from judgekit.records.tables import ANSWER, PROMPT


def with_identical_answers(grades: pl.DataFrame, votes: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The grades, copied to each ungraded twin of a graded answer, and the answers that stay ungraded."""
    tied = votes.filter("identical", pl.col("failure").is_null())
    twins = pl.concat(
        tied.select(
            *PROMPT,
            "rater",
            model=f"model_{own}",
            sample=f"sample_{own}",
            twin_model=f"model_{other}",
            twin_sample=f"sample_{other}",
        )
        for own, other in ("ab", "ba")
    )
    key = [*ANSWER, "rater"]
    twins = twins.join(grades, on=key, how="anti", maintain_order="left")
    of_twins = grades.rename({"model": "twin_model", "sample": "twin_sample"})
    twin = [*PROMPT, "rater", "twin_model", "twin_sample"]
    with_a_grade = twins.join(of_twins, on=twin, how="semi", maintain_order="left").unique(key, maintain_order=True)
    copies = with_a_grade.join(of_twins, on=twin, maintain_order="left_right").with_columns(cost=None)
    grades = pl.concat([grades, copies.select(grades.columns).cast(grades.schema)])
    return grades, twins.join(grades, on=ANSWER, how="anti").select(ANSWER).unique()
