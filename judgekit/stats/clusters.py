"""Prompt ids whose input is the same form a cluster, which is one draw from the population of prompts.

Every prompt id still weighs one in a mean. Only errors, tests and `n` go by cluster. A table's `cluster` column may
be missing or null, and a prompt id is then a cluster of its own.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ints = NDArray[np.intp]

CLUSTER = pl.col("^cluster$")
"""Selects the `cluster` column, or nothing where a table has none."""


def has_clusters(table: pl.DataFrame) -> bool:
    return "cluster" in table.columns and table["cluster"].null_count() < table.height


def cluster_key(table: pl.DataFrame) -> pl.Expr:
    """A value that is equal for the rows of one cluster."""
    if not has_clusters(table):
        return pl.col("prompt_id").alias("cluster_key")
    # The prefix keeps a cluster apart from a prompt id of the same name.
    return pl.coalesce("\0" + pl.col("cluster"), "prompt_id").alias("cluster_key")


def count_clusters(table: pl.DataFrame) -> int:
    return table.select(cluster_key(table)).to_series().n_unique()


def cluster_numbers(table: pl.DataFrame) -> Ints | None:
    """Each row's cluster, numbered from zero. None if no two prompt ids share one."""
    if not has_clusters(table) or count_clusters(table) == table["prompt_id"].n_unique():
        return None
    return table.select(cluster_key(table).rank("dense") - 1).to_series().to_numpy().astype(np.intp)


def cluster_sizes(table: pl.DataFrame) -> NDArray[np.float64]:
    """How many prompt ids each cluster has, in the order of `cluster_numbers`."""
    sizes = table.group_by(cluster_key(table)).agg(size=pl.col("prompt_id").n_unique()).sort("cluster_key")
    return sizes["size"].to_numpy().astype(np.float64)


def with_clusters_of(labels: pl.DataFrame, judged: pl.DataFrame) -> pl.DataFrame:
    """The labels, in the clusters of the judged rows. A file of labels may hold only part of each prompt's input."""
    if not has_clusters(labels) and not has_clusters(judged):
        return labels
    missing = pl.lit(None, pl.String)
    known = judged.select("prompt_id", cluster="cluster" if has_clusters(judged) else missing).unique("prompt_id")
    if_not_judged = pl.col("cluster") if has_clusters(labels) else missing
    cluster = pl.col("prompt_id").replace_strict(
        known["prompt_id"], known["cluster"], default=if_not_judged, return_dtype=pl.String
    )
    return labels.with_columns(cluster=cluster)
