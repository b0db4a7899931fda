"""The items that a rubric and checklists ask of each prompt, as a table."""

from collections.abc import Mapping, Sequence

import polars as pl

from judgekit.records.answers import PromptKey
from judgekit.records.prompts import Item, Prompt
from judgekit.records.tables import ITEMS, PROMPT


def item_table(prompts: Mapping[PromptKey, Prompt], rubric: Sequence[Item] = ()) -> pl.DataFrame:
    rows = [
        (*key, item.id, item.question, item.weight, item.must_pass, item.pass_mark)
        for key, prompt in prompts.items()
        for item in (*rubric, *prompt.checklist)
        if item.only is None or item.only.lower() == (prompt.category or "").lower()
    ]
    return pl.DataFrame(rows, schema=ITEMS, orient="row")


def with_rules_of(grades: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Fills in each item's weight, must_pass and pass mark, where a row has only the default that a blank gives."""
    if not items.height:
        return grades
    key = [*PROMPT, "item"]
    joined = grades.join(items.unique(key, keep="first"), on=key, how="left", suffix="_asked", maintain_order="left")
    return joined.with_columns(
        weight=pl.coalesce(pl.when(pl.col("weight") == 1).then("weight_asked"), "weight"),
        must_pass=pl.col("must_pass") | pl.col("must_pass_asked").fill_null(False),
        pass_mark=pl.coalesce("pass_mark", "pass_mark_asked"),
    ).select(grades.columns)
