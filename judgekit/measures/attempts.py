"""Several attempts at each task: how often some or all of k succeed, and what success costs."""

from math import comb

import numpy as np
import polars as pl

from judgekit.errors import count
from judgekit.records.estimate import Estimate
from judgekit.results.scores import ModelScore
from judgekit.stats.comparisons import SCORED
from judgekit.stats.intervals import Floats, critical_value, prompt_mean, prompt_means, ratio, sums_by_prompt
from judgekit.stats.scores import Scorer

SUCCEEDED = pl.col("score") >= 1 - 1e-9
_TASK = ["prompt_id", "turn"]


def pass_at(attempts: int, successes: int, k: int) -> float:
    """The share of the subsets of k attempts that hold a success, which is unbiased (Chen et al., 2021)."""
    return 1 - comb(attempts - successes, k) / comb(attempts, k)


def pass_all(attempts: int, successes: int, k: int) -> float:
    return comb(successes, k) / comb(attempts, k)


def with_pass_rates(model: ModelScore, scorer: Scorer, k: int, warnings: list[str]) -> ModelScore:
    own = scorer.answers.filter(model=model.model)
    tasks = own.group_by(_TASK, maintain_order=True).agg(
        pl.col("stratum").first(), made=pl.col("sample").n_unique(), scored=SCORED.sum(), won=SUCCEEDED.sum()
    )
    # Leaving these tasks out would be biased, since attempts often stop at the first success.
    if short := tasks.filter(pl.col("made") < k).height:
        reason = f"{count(short, 'task')} had fewer than {k} attempts"
        return model.model_copy(update={"null_reasons": model.null_reasons | {"pass_at": reason}})
    usable = tasks.filter(pl.col("scored") >= k)
    notes = {
        f"pass@{k} leaves out {count(tasks.height - usable.height, 'task')} short of scored attempts.": usable.height
        < tasks.height,
        "its tasks have different numbers of attempts. If they stopped at a success, the rates are too high.": tasks[
            "made"
        ].n_unique()
        > 1,
        "only a full score counts as a success, and some are partial.": not own["score"]
        .drop_nulls()
        .is_in([0.0, 1.0])
        .all(),
    }
    warnings += [f"{model.model}: {note}" for note, applies in notes.items() if applies]
    rates = {
        name: scorer.mean(
            usable.with_columns(
                score=pl.Series([rule(made, won, k) for made, won in usable["scored", "won"].rows()], dtype=pl.Float64)
            )
        )
        for name, rule in (("pass_at", pass_at), ("pass_all", pass_all))
    }
    return model.model_copy(update=rates)


def with_costs(models: list[ModelScore], answers: pl.DataFrame) -> list[ModelScore]:
    """A system with any scored attempt of unknown cost has no cost. One that went unscored was paid for too."""
    priced = {
        str(name): own.group_by(_TASK, maintain_order=True).agg(pl.col("cost", "score").mean(), won=SUCCEEDED.mean())
        for (name,), own in answers.partition_by("model", as_dict=True).items()
        if own["cost"].count() and not own.filter(SCORED)["cost"].has_nulls()
    }
    are_rates = bool(answers["score"].drop_nulls().is_in([0.0, 1.0]).all())
    found = []
    for model in models:
        if (own := priced.get(model.model)) is not None:
            rivals = {name: _beats(other, own) for name, other in priced.items()}
            model = model.model_copy(
                update={
                    "cost_per_task": mean_cost(prompt_means(own, pl.col("cost"))),
                    "cost_per_success": _per_success(own.drop_nulls()) if are_rates else None,
                    "beaten_by": [name for name, (beats, _) in rivals.items() if beats],
                    "clearly_beaten_by": [name for name, (_, clearly) in rivals.items() if clearly],
                }
            )
        found.append(model)
    return found


def mean_cost(costs: Floats) -> Estimate | None:
    """A few tasks often cost the most, so Student's interval is widened to hold one corrected for skew (Hall, 1992)."""
    if (cost := ratio(costs, np.ones(len(costs)), None)) is None or cost.se <= 1e-9 * cost.value:
        return cost
    lean = max(float(np.mean((costs - cost.value) ** 3) / costs.std() ** 3), 1e-6) / cost.n**0.5
    reach = 3 / lean * (1 - np.cbrt(1 - lean * (critical_value(cost.n) + lean / 6)))
    return cost.model_copy(update={"low": max(cost.low, 0.0), "high": float(cost.value + reach * cost.se)})


def _per_success(own: pl.DataFrame) -> Estimate | None:
    """Successes a dollar has the sounder interval, so that is turned over. None where it can't be told from zero."""
    won, cost = sums_by_prompt(own, pl.col("won"), pl.col("cost")).T
    if not cost.sum() or not (yielded := ratio(won, cost + 1e-12 * cost.sum(), None)) or yielded.low <= 0:
        return None
    value = float(cost.sum() / won.sum())
    low, high = min(1 / yielded.high, value), max(1 / yielded.low, value)
    return Estimate(value=value, low=low, high=high, se=yielded.se * value**2, n=yielded.n)


def _beats(rival: pl.DataFrame, own: pl.DataFrame) -> tuple[bool, bool]:
    """On their shared tasks: is the rival better on one count and no worse on the other, and clearly better on both?"""
    both = rival.join(own, on=_TASK, suffix="_own")
    gain = prompt_mean(both, pl.col("score") - pl.col("score_own"), bounds=None)
    saving = prompt_mean(both, pl.col("cost_own") - pl.col("cost"), bounds=None)
    if gain is None or saving is None:
        return False, False
    margins = [round(each.value, 12) for each in (gain, saving)]
    return min(margins) >= 0 < max(margins), gain.low > 0 < saving.low and gain.n >= 10


def passed_by(system: str, answers: pl.DataFrame) -> list[str]:
    return answers.filter(SUCCEEDED, model=system)["prompt_id"].unique(maintain_order=True).to_list()
