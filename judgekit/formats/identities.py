"""Which prompt a vote or a grade is about, and who gave it."""

import polars as pl

from judgekit.formats.columns import NUMBER, Columns
from judgekit.records.tables import ROW_ID
from judgekit.records.text import prompt_key
from judgekit.records.votes import RaterKind

_PEOPLE = r"^(expert|author)_\d+$|^arena_user_"


def prompt_ids(columns: Columns, warnings: list[str]) -> pl.Series:
    if "prompt_id" not in columns and "prompt" not in columns:
        # Beside a prompt, "id" is as likely to number the rows, which would hide that they share prompts.
        if name := next((name for name in ("id", "idx") if name in columns), None):
            columns.frame = columns.frame.rename({name: "prompt_id"})
        else:
            warnings.append(
                f"{columns.rows.name} has no prompt_id or prompt, so each row counts as its own prompt. If rows share "
                "prompts, the intervals are too narrow."
            )
            numbered = pl.concat_str(pl.lit(f"{ROW_ID}{columns.rows.name} "), NUMBER).alias("prompt_id")
            return columns.frame.lazy().select(numbered).collect().to_series()
    ids = columns.word("prompt_id")
    if ids.null_count() and "prompt" in columns:
        prompts = columns.word("prompt")
        ids = ids.fill_null(
            prompts.replace_strict(
                {text: prompt_key(text) for text in prompts.drop_nulls().unique()}, default=None, return_dtype=pl.String
            )
        )
    columns.refuse(ids.is_null(), "prompt_id", "every row needs its prompt's id or text")
    return ids


def raters(columns: Columns, kind: RaterKind) -> list[pl.Expr]:
    """`rater` and `rater_kind`. MT-Bench's and Arena's names for people are known; other raters are of `kind`."""
    rater = pl.lit(columns.rows.stem or kind)
    if "rater" in columns:
        rater = pl.lit(columns.word("rater")).fill_null(rater)
    rater_kind = pl.when(rater.str.contains(_PEOPLE)).then(pl.lit("human")).otherwise(pl.lit(kind))
    if "rater_kind" in columns:
        given = columns.choice("rater_kind", {"human": "human", "model": "model"}, pl.String, 'use "human" or "model"')
        rater_kind = pl.lit(given).fill_null(rater_kind)
    return [rater.alias("rater"), rater_kind.alias("rater_kind")]
