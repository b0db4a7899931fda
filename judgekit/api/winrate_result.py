"""From votes to a win-rate result, for `compare` and `winrate` alike."""

from collections import defaultdict

import polars as pl

from judgekit.api import anchors
from judgekit.calibration.judge import calibrate_judge
from judgekit.errors import InputError, some
from judgekit.records.base import suggest
from judgekit.records.options import WinRateOptions
from judgekit.records.tables import PAIR
from judgekit.records.votes import SKIPPED
from judgekit.report.winrate import WinRateResult
from judgekit.stats.comparisons import against, combine_orders, count_outcomes, direction
from judgekit.stats.position import position
from judgekit.stats.winrate import ModelWinRate, fit_lengths, win_rates


def win_rate_result(
    votes: pl.DataFrame, baselines: list[str], labels: pl.DataFrame | None, job: WinRateOptions, warnings: list[str]
) -> WinRateResult:
    """`votes` are one judge's, or people's. `labels` have been matched to them."""
    comparisons = combine_orders(votes, job.combine)
    rows = against(comparisons, baselines)
    check_names(set(rows["model_a"]), baselines, job.versus)
    rater = some(sorted(set(rows["rater"])), 3)
    fit = fit_lengths(rows, anchors.load(job, rows))
    if job.save_anchor:
        anchors.save(job, rows, fit)
    if job.length_margin is not None and rows.drop_nulls("score").select(
        pl.col("length_a", "length_b").has_nulls()
    ).row(0) != (False, False):
        raise InputError("--length-margin needs every answer's length. Name the answers with --responses.")
    models = win_rates(rows, fit, versus=job.versus, scores=job.score, length_margin=job.length_margin)
    judges = []
    if labels is not None:
        people = combine_orders(labels, job.combine).join(comparisons, on=PAIR, how="semi")
        judges.append(calibrate_judge(comparisons, people, ties=job.ties == "keep"))
    failed = rows.filter(pl.col("failure") != SKIPPED)["failure"]
    return WinRateResult(
        baseline=" + ".join(baselines),
        rater=rater,
        models=models,
        counts=count_outcomes(rows),
        failure_reasons=dict(failed.value_counts().sort("count", "failure", descending=True).rows()),
        position=position(rows),
        by_people=bool((rows["rater_kind"] == "human").all()),
        judges=judges,
        warnings=[*warnings, *_on_verdicts(votes, rows, job), *_on_models(models, job)],
    )


def check_names(candidates: set[str], baselines: list[str], versus: str | None) -> None:
    if not candidates:
        raise InputError(f"No other model is compared with {some(baselines)}.")
    if versus is not None and (versus not in candidates or len(candidates) < 2):
        raise InputError(
            f'--versus names a second candidate, and is "{versus}".{suggest(versus, candidates - {versus})} '
            f"The candidates are: {some(sorted(candidates), 20)}."
        )


def _on_verdicts(votes: pl.DataFrame, rows: pl.DataFrame, job: WinRateOptions) -> list[str]:
    notes = []
    said = votes.filter(~pl.col("identical")).drop_nulls("p_a").select(direction(pl.col("p_a"))).to_series()
    if len(said) >= 4 and said.n_unique() == 1:
        verdict = {1.0: "the answer shown first", 0.0: "the answer shown second", 0.5: "a tie"}[said[0]]
        notes.append(f"All {len(said):,} verdicts are the same: {verdict}. Check the judge and its template.")
    if job.score and not rows.select(pl.any_horizontal("strong_forward", "strong_backward").any()).item():
        notes.append("No verdict is strong, so the published scores lack their top grade. Judge with --levels 5.")
    if rows.group_by("model_a").agg(pl.col("model_b").unique().sort().str.join("\0"))["model_b"].n_unique() > 1:
        notes.append("The candidates met different baselines, so their win rates can't be compared with each other.")
    return notes


def _on_models(models: list[ModelWinRate], job: WinRateOptions) -> list[str]:
    """A note that fits several models is given once, and the gravest come first."""
    notes: dict[str, list[str]] = defaultdict(list)
    for model in models:
        if model.near_constant:
            notes["The answers are nearly all the same. A constant answer can game a judge; read some."].append(
                model.model
            )
    for model in sorted(models, key=lambda model: not (model.length and model.length.cut_short)):
        own = list(model.length.notes) if model.length else []
        if reason := model.null_reasons.get("win_rate"):
            own.append(f"No win rate: {reason}.")
        elif reason := model.null_reasons.get("lc_win_rate"):
            own.append(f"No length-controlled win rate: {reason}.")
        if model.win_rate and "wb-reward" in job.score and model.wb_reward is None:
            own.append("No WB-Reward: it needs scored comparisons with every baseline.")
        for note in own:
            notes[note].append(model.model)
    return [f"{some(names)}: {note}" for note, names in notes.items()]
