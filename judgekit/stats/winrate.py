"""Win rates against a baseline: raw, length-controlled, by category, and paired between candidates."""

from collections.abc import Sequence

import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.records.votes import SKIPPED
from judgekit.results.winrate import CategoryRate, ModelWinRate, PairedDifference
from judgekit.stats import published
from judgekit.stats.clusters import CLUSTER, cluster_key
from judgekit.stats.comparisons import BOTH_ORDERS, SCORED, count_outcomes, direction
from judgekit.stats.intervals import DIFFERENCE, prompt_mean
from judgekit.stats.length import LengthAnchor, LengthFit, control_length
from judgekit.stats.sequential import anytime_mean

MOST_CATEGORIES = 100


def fit_lengths(rows: pl.DataFrame, anchor: LengthAnchor | None = None) -> LengthFit | None:
    """Length control for the models whose scored comparisons all have lengths. `rows` come from `against`."""
    has_lengths = (pl.col("length_a").is_not_null() & pl.col("length_b").is_not_null()).all().over("model_a")
    table = (
        rows.filter(SCORED)
        .filter(has_lengths)
        .select(
            "prompt_id",
            "turn",
            "category",
            "score",
            CLUSTER,
            model="model_a",
            votes=1 + BOTH_ORDERS.cast(pl.Int64),
            length="length_a",
            baseline_length="length_b",
        )
    )
    return control_length(table, anchor=anchor) if table.height else None


def win_rates(
    rows: pl.DataFrame,
    fit: LengthFit | None,
    *,
    versus: str | None = None,
    scores: Sequence[str] = (),
    length_margin: float | None = None,
) -> list[ModelWinRate]:
    """A result for each candidate, best first. `rows` come from `against`."""
    by_model = {str(key[0]): part for key, part in rows.partition_by("model_a", as_dict=True).items()}
    baselines = rows["model_b"].unique().to_list()
    results = []
    for model, own in by_model.items():
        more: dict[str, object] = {}
        if versus is not None and model != versus:
            more["versus"] = _paired(own, by_model[versus], fit)
        if "wb-reward" in scores:
            more["wb_reward"] = published.wb_reward(own, baselines, length_margin)
        if "arena-hard" in scores:
            more["arena_hard_score"] = published.arena_hard_score(own)
        results.append(_model_rate(model, own, fit).model_copy(update=more))
    return sorted(results, key=_standing)


def after_early_stop(result: ModelWinRate, rows: pl.DataFrame) -> ModelWinRate:
    """Only what stays valid when the data decided where to stop."""
    reason = "the run could stop early, after which only the raw win rate's interval is valid"
    lost = dict.fromkeys(("lc_win_rate", "length", "versus", "wb_reward", "arena_hard_score"))
    kept: dict[str, object] = {
        "win_rate": anytime_mean(rows.filter(SCORED), pl.col("score")),
        "categories": [],
        "length_curve": [],
    }
    return result.model_copy(update=lost | kept | {"null_reasons": result.null_reasons | {"lc_win_rate": reason}})


def _standing(result: ModelWinRate) -> tuple[float, str]:
    best = result.lc_win_rate or result.win_rate
    return -best.value if best else 1.0, result.model


def _model_rate(model: str, rows: pl.DataFrame, fit: LengthFit | None) -> ModelWinRate:
    scored, counts = rows.filter(SCORED), count_outcomes(rows)
    raw = prompt_mean(scored, pl.col("score"))
    length = fit.models.get(model) if fit else None
    outcomes = scored.select(direction(pl.col("score"))).to_series()
    reasons = {}
    if raw is None:
        reasons["win_rate"] = reasons["lc_win_rate"] = "fewer than two prompts were scored"
    elif length is None:
        lacking = scored.filter(pl.col("length_a").is_null() | pl.col("length_b").is_null()).height
        reasons["lc_win_rate"] = (
            f"{lacking:,} of {scored.height:,} comparisons have no lengths; add length_a and length_b, or name the "
            "answers with --responses"
        )
    return ModelWinRate(
        model=model,
        win_rate=raw,
        lc_win_rate=length.estimate if length else None,
        counts=counts,
        wins=int((outcomes == 1).sum()),
        ties=int((outcomes == 0.5).sum()),
        losses=int((outcomes == 0).sum()),
        strong_wins=int(((outcomes == 1) & scored["strong"]).sum()),
        strong_losses=int(((outcomes == 0) & scored["strong"]).sum()),
        failure_bounds=_failure_bounds(rows) if counts.failed else None,
        has_lengths=bool(rows["length_a"].count() or rows["length_b"].count()),
        length=length,
        length_curve=fit.curve(model) if fit and length and raw else [],
        categories=_categories(scored, fit.categories(model) if fit and length else {}),
        near_constant=_is_near_constant(scored),
        null_reasons=reasons,
    )


def _failure_bounds(rows: pl.DataFrame) -> tuple[float, float]:
    tried = rows.filter(pl.col("failure").ne_missing(SKIPPED))
    low, high = (
        tried.group_by("prompt_id").agg(pl.col("score").fill_null(outcome).mean())["score"].to_numpy().mean()
        for outcome in (0.0, 1.0)
    )
    return float(low), float(high)


def by_category(table: pl.DataFrame) -> list[tuple[str, pl.DataFrame]]:
    """Nothing where there is one category, or so many that they must be something else."""
    labelled = table.drop_nulls("category")
    if not 1 < table["category"].n_unique() <= MOST_CATEGORIES:
        return []
    return sorted(
        ((str(key[0]), part) for key, part in labelled.partition_by("category", as_dict=True).items()),
        key=lambda entry: entry[0],
    )


def _categories(scored: pl.DataFrame, controlled: dict[str, Estimate | None]) -> list[CategoryRate]:
    return [
        CategoryRate(category=name, win_rate=prompt_mean(part, pl.col("score")), lc_win_rate=controlled.get(name))
        for name, part in by_category(scored)
    ]


def paired_rows(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    """Our `score` minus theirs, wherever both were scored against the same baseline."""
    key = ["prompt_id", "turn", "model_b"]

    def mean_scores(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(SCORED).group_by(key, maintain_order=True).agg(CLUSTER.first(), pl.col("score").mean())

    both = mean_scores(ours).join(mean_scores(theirs), on=key, maintain_order="left")
    return both.select(*key, CLUSTER, pl.col("score") - pl.col("score_right"))


def _paired(ours: pl.DataFrame, theirs: pl.DataFrame, fit: LengthFit | None) -> PairedDifference:
    model, other = ours["model_a"][0], theirs["model_a"][0]
    raw = prompt_mean(paired_rows(ours, theirs), pl.col("score"), bounds=DIFFERENCE)
    # The fit pools each candidate's baselines, so its rates differ wherever those do.
    is_like_with_like = raw and set(ours["model_b"].unique()) == set(theirs["model_b"].unique())
    controlled = (
        fit.difference(model, other) if is_like_with_like and fit and {model, other} <= fit.models.keys() else None
    )
    return PairedDifference(model=other, difference=raw, lc_difference=controlled)


def _is_near_constant(scored: pl.DataFrame) -> bool:
    """One text for most prompts, or lengths that hardly vary where the baseline's do."""
    # One answer for each cluster, since the same input may well get the same text.
    answers = scored.with_columns(cluster_key(scored)).unique(["cluster_key", "turn"], maintain_order=True)
    if answers.height < 10:
        return False
    hashes = answers["hash_a"].drop_nulls()
    if len(hashes) and hashes.unique_counts().to_numpy().max() > answers.height / 2:
        return True
    lengths = pl.col("length_a", "length_b")
    ours, theirs = answers.select(((lengths - lengths.median()).abs() <= 0.02 * lengths.median()).mean()).row(0)
    return ours is not None and theirs is not None and bool(ours > 0.8 and theirs < 0.5)
