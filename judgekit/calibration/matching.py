"""Lines up people's labels with the pairs that were judged. A label belongs to the text it was given for."""

import polars as pl

from judgekit.errors import count
from judgekit.records.tables import JUDGMENT, ROW_ID, UNNAMED
from judgekit.records.text import prompt_key
from judgekit.stats.clusters import with_clusters_of


def answers_in(votes: pl.DataFrame) -> pl.DataFrame:
    """A row for each answer that the votes are about, with its hash where known."""
    return pl.concat(
        votes.select(
            "prompt_id", "turn", *(pl.col(f"{name}_{side}").alias(name) for name in ("model", "sample", "hash"))
        )
        for side in "ab"
    ).unique(maintain_order=True)


def match_labels(labels: pl.DataFrame, judged: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    """The labels under the judged votes' ids, clusters and model names, without those given for other text."""
    answers = answers_in(judged).drop_nulls("hash")
    labels = _name_by_text(_adopt_ids(labels, judged, warnings), answers)
    kept = _of_judged_text(_of_judged_text(labels, answers, "a"), answers, "b")
    if left_out := labels.height - kept.height:
        warnings.append(
            f"{count(left_out, 'label')} left out: given for other text than was judged. Label the new answers."
        )
    return with_clusters_of(kept.unique(JUDGMENT, keep="last", maintain_order=True), judged)


def _adopt_ids(labels: pl.DataFrame, judged: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    """A label's prompt text outranks its id, since a sheet's ids are often just its row numbers."""
    asked = judged.select("prompt_id", "turn", "prompt").unique().rows()
    ids: dict[tuple[str, int], set[str]] = {}
    for name, turn, text in asked:
        ids.setdefault((prompt_key(text) if text else name, turn), set()).add(name)
    texts = {(name, turn): text for name, turn, text in asked}
    adopted, differing, renumbered = [], [], False
    for place, (name, turn, text) in enumerate(labels.select("prompt_id", "turn", "prompt").rows()):
        found = ids.get((prompt_key(text), turn), set()) if text else set()
        under_id = texts.get((name, turn))
        if len(found) == 1 and name not in found:
            renumbered |= under_id is not None
            name = min(found)
        elif text and under_id and name not in found and " ".join(text.split()) not in " ".join(under_id.split()):
            differing.append(place)
        adopted.append(name)
    labels = labels.with_columns(prompt_id=pl.Series(adopted, dtype=pl.String))
    if renumbered:
        warnings.append("The labels' ids are not the judged prompts' ids, so they were matched by the prompts' text.")
    if differing:
        warnings.append(
            f"{count(len(differing), 'label')} left out: the prompt differs from the one judged under that id."
        )
        labels = labels.filter(~pl.int_range(pl.len()).is_in(differing))
    if not labels["prompt_id"].str.starts_with(ROW_ID).any():
        return labels
    # With no prompt at all, the two answers together can still name the pair.
    pair = pl.concat_list("hash_a", "hash_b").list.sort().list.join(" ").alias("pair")
    known = (
        judged.drop_nulls(["hash_a", "hash_b"])
        .select(pair, by_answers="prompt_id")
        .unique()
        .unique("pair", keep="none")
    )
    labels = labels.with_columns(pair).join(known, on="pair", how="left", maintain_order="left")
    has_none = pl.col("prompt_id").str.starts_with(ROW_ID)
    return labels.with_columns(prompt_id=pl.coalesce(pl.when(has_none).then("by_answers"), "prompt_id")).drop(
        "pair", "by_answers"
    )


def _of_judged_text(labels: pl.DataFrame, answers: pl.DataFrame, side: str) -> pl.DataFrame:
    """Drop labels whose text on this side is none of the model's answers. The text also says which sample it is."""
    known = answers.group_by("prompt_id", "turn", "model").agg(hashes="hash")
    samples = answers.group_by("prompt_id", "turn", "model", "hash").agg(samples="sample")
    joined = labels
    for table in (known, samples):
        key = table.columns[:-1]
        sided = [*key[:2], *(f"{name}_{side}" for name in key[2:])]
        joined = joined.join(table, left_on=sided, right_on=key, how="left", maintain_order="left")
    given, found = pl.col(f"sample_{side}"), pl.col("samples")
    stale = pl.col(f"hash_{side}").is_not_null() & pl.col("hashes").is_not_null() & found.is_null()
    sample = pl.when(found.list.contains(given).fill_null(True)).then(given).otherwise(found.list.min())
    return joined.filter(~stale).with_columns(sample).select(labels.columns)


def _name_by_text(labels: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """A label without model names goes to whichever judged answers have its texts."""
    is_unnamed = pl.all_horizontal(pl.col("model_a", "model_b").is_in(UNNAMED)) & pl.col("hash_a").is_not_null()
    unnamed = labels.filter(is_unnamed)
    if not unnamed.height or not answers.height:
        return labels
    named = unnamed.with_row_index("label").drop("model_a", "model_b", "sample_a", "sample_b")
    for side in "ab":
        sided = answers.rename({name: f"{name}_{side}" for name in ("model", "sample", "hash")})
        named = named.join(sided, on=["prompt_id", "turn", f"hash_{side}"], maintain_order="left_right")
    named = named.filter(pl.col("model_a") != pl.col("model_b"))
    same_text = pl.col("hash_a") == pl.col("hash_b")
    named = named.filter(~same_text | (pl.col("model_a") < pl.col("model_b")))
    if set(answers["model"]) <= set(UNNAMED):
        named = named.filter(pl.col("sample_a") == pl.col("sample_b"))
    unfound = unnamed.with_row_index("label").join(named, on="label", how="anti")
    return pl.concat([labels.filter(~is_unnamed), named.select(labels.columns), unfound.drop("label")])
