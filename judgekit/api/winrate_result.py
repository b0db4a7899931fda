"""From votes to a win-rate result, for `compare` and `winrate` alike."""

from collections import defaultdict

import polars as pl

from judgekit.api import anchors
from judgekit.calibration.families import kin
from judgekit.calibration.judge import calibrate_judge, notes_on_copies
from judgekit.errors import InputError, some
from judgekit.gates.checks import check, check_judged, decide
from judgekit.jobs.winrate import WinRateOptions
from judgekit.records.base import suggest
from judgekit.records.tables import PAIR
from judgekit.records.votes import SKIPPED
from judgekit.results.gate import Check, Gate
from judgekit.results.winrate import Juror, ModelWinRate, WinRateResult
from judgekit.stats.comparisons import SCORED, against, combine_orders, count_outcomes, direction
from judgekit.stats.corrected import FEWEST_PROMPTS, correct
from judgekit.stats.jury import jury_comparisons, lacking_a_juror
from judgekit.stats.position import position
from judgekit.stats.winrate import after_early_stop, fit_lengths, win_rates


def judged_comparisons(votes: pl.DataFrame, job: WinRateOptions) -> pl.DataFrame:
    comparisons = combine_orders(votes, job.combine)
    return jury_comparisons(comparisons, job.jury) if job.jury and votes["rater"].n_unique() > 1 else comparisons


def win_rate_result(
    votes: pl.DataFrame,
    baselines: list[str],
    labels: pl.DataFrame | None,
    job: WinRateOptions,
    warnings: list[str],
    *,
    stopped_early: bool = False,
) -> WinRateResult:
    """`votes` are one judge's, a jury's or people's. `labels` have been matched to them."""
    comparisons = judged_comparisons(votes, job)
    rows = against(comparisons, baselines)
    check_names(set(rows["model_a"]), baselines, job.versus)
    warnings = [*warnings, *_on_the_gate(rows, job)]
    if stopped_early:
        labels, job = None, job.model_copy(update={"gate_on": job.gate_on or "raw", "save_anchor": None})
    unmeasured = pl.any_horizontal(pl.col("length_a", "length_b").is_null())
    if job.length_margin is not None and rows.filter(SCORED, unmeasured).height:
        raise InputError("--length-margin needs every answer's length. Name the answers with --responses.")
    fit = fit_lengths(rows, anchors.load(job, rows))
    if job.save_anchor:
        anchors.save(job, rows, fit)
    models = win_rates(rows, fit, versus=job.versus, scores=job.score, length_margin=job.length_margin)
    if stopped_early:
        models = [after_early_stop(model, rows.filter(model_a=model.model)) for model in models]

    is_jury = job.jury and votes["rater"].n_unique() > 1
    jurors = combine_orders(votes, job.combine).partition_by("rater") if is_jury else []
    lacking = lacking_a_juror(rows, against(pl.concat(jurors), baselines)) if jurors else rows.clear()
    if lacking.height:
        warnings = [
            *warnings,
            f"{lacking.height:,} of {rows.height:,} comparisons are skipped: only some of the jury voted on them.",
        ]
    judges = []
    if labels is not None:
        people = combine_orders(labels, job.combine).join(comparisons, on=PAIR, how="semi")
        judges = [calibrate_judge(each, people, ties=job.ties == "keep") for each in (comparisons, *jurors)]
        models = [_corrected(model, rows, against(people, baselines), job) for model in models]
    failed = rows.filter(pl.col("failure") != SKIPPED)["failure"]
    return WinRateResult(
        baseline=" + ".join(baselines),
        rater=some(sorted(rows["rater"].unique()), 3),
        models=models,
        counts=count_outcomes(rows),
        failure_reasons=dict(failed.value_counts().sort("count", "failure", descending=True).rows()),
        position=position(against(pl.concat(jurors), baselines) if jurors else rows, anytime=stopped_early),
        by_people=bool((rows["rater_kind"] == "human").all()),
        judges=judges,
        jurors=[_juror(against(each, baselines)) for each in jurors if not stopped_early],
        stop_early=stopped_early,
        target_width=job.target_width,
        gate=_gate(models, _excused(rows, stopped_early), job),
        warnings=[
            *warnings,
            *_on_verdicts(votes, rows, job),
            *_on_families(votes, rows),
            *_on_models(models, job),
            *notes_on_copies(judges),
        ],
    )


def _juror(rows: pl.DataFrame) -> Juror:
    models = win_rates(rows, fit_lengths(rows)) if rows.height else []
    return Juror(
        rater=some(rows["rater"].unique()), models=models, counts=count_outcomes(rows), position=position(rows)
    )


def _corrected(model: ModelWinRate, rows: pl.DataFrame, labels: pl.DataFrame, job: WinRateOptions) -> ModelWinRate:
    own = labels.filter(model_a=model.model, rater_kind="human")
    if found := correct(rows.filter(model_a=model.model), own, job.target_width):
        return model.model_copy(update={"corrected_win_rate": found.estimate, "correction": found})
    reason = f"it needs people's labels on at least {FEWEST_PROMPTS} scored prompts, drawn at random"
    return model.model_copy(update={"null_reasons": model.null_reasons | {"corrected_win_rate": reason}})


def _excused(rows: pl.DataFrame, stopped_early: bool) -> pl.DataFrame:
    """For counting what lacks a verdict. An early stop excuses the comparisons that had both of their answers."""
    unreached = pl.col("failure").eq_missing(SKIPPED) & pl.all_horizontal(pl.col("hash_a", "hash_b").is_not_null())
    return rows.with_columns(pl.when(~unreached).then("failure")) if stopped_early else rows


def _gate(models: list[ModelWinRate], rows: pl.DataFrame, job: WinRateOptions) -> Gate | None:
    """By default both rates must pass, so that neither padding answers nor cutting them short gets through."""
    if (threshold := job.threshold) is None:
        return None

    def checked(model: ModelWinRate, name: str) -> Check:
        if name == "corrected_win_rate" and model.correction and model.correction.not_random:
            return check(model.model, name, None, threshold, "the labels don't look like a random sample")
        return check(
            model.model, name, getattr(model, name), threshold, model.null_reasons.get(name, "it needs --human")
        )

    fields = {"raw": "win_rate", "lc": "lc_win_rate", "corrected": "corrected_win_rate"}
    checks = []
    for model in models:
        names = [fields[job.gate_on]] if job.gate_on else ["win_rate", *["lc_win_rate"] * model.has_lengths]
        checks += [checked(model, name) for name in names]
        checks += check_judged(model.model, count_outcomes(rows.filter(model_a=model.model)), job.max_failed)
    return decide(checks)


def _on_the_gate(rows: pl.DataFrame, job: WinRateOptions) -> list[str]:
    if job.threshold is None:
        return ["Nothing is gated: --gate-on needs --fail-under or --margin."] * bool(job.gate_on)
    prompts = rows["prompt_id"].n_unique()
    return [
        f"{model} has votes on only {own:,} of the {prompts:,} prompts, and is gated on those."
        for model, own in rows.group_by("model_a", maintain_order=True).agg(pl.col("prompt_id").n_unique()).rows()
        if own < (1 - job.max_failed) * prompts
    ]


def _on_families(votes: pl.DataFrame, rows: pl.DataFrame) -> list[str]:
    models = {*rows["model_a"].unique(), *rows["model_b"].unique()}
    judges = votes.select(pl.col("rater").filter(pl.col("rater_kind") == "model").unique().sort())["rater"]
    return [
        f"The judge {judge} seems to be of one family with {some(own)}, and may favour it. Check with `judgekit audit`."
        for judge in judges
        if (own := kin(judge, models))
    ]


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
        notes += ["--versus gives no length-controlled difference between two that met different baselines."] * bool(
            job.versus
        )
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
        if job.threshold is not None and not (job.gate_on or model.has_lengths):
            own.append("Without lengths the gate looks at the raw win rate alone, which padding can raise.")
        if model.win_rate and "wb-reward" in job.score and model.wb_reward is None:
            own.append("No WB-Reward: it needs scored comparisons with every baseline.")
        if model.correction and model.correction.not_random:
            own.append(
                f"The labels don't look like a random sample: they differ in {some(model.correction.not_random)}. "
                "The corrected rate may be biased; draw pairs with `judgekit label`."
            )
        elif reason := model.null_reasons.get("corrected_win_rate"):
            own.append(f"No human-corrected win rate: {reason}.")
        for note in own:
            notes[note].append(model.model)
    return [f"{some(names)}: {note}" for note, names in notes.items()]
