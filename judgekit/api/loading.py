"""Loads the votes that a job names, from files, run folders or memory."""

from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from judgekit.calibration.matching import answers_in
from judgekit.errors import InputError, count, some
from judgekit.formats.answers import AnswerReader, read_prompts
from judgekit.formats.headers import tidy
from judgekit.formats.outside.arena_hard import UNNAMED_BASELINE
from judgekit.formats.run_folder import RunFolder
from judgekit.formats.votes import baseline_of, read_votes, repeated
from judgekit.jobs.reading import Reading, ReadingVotes, VoteSources
from judgekit.records.answers import AnswerSet, PromptKey
from judgekit.records.base import suggest
from judgekit.records.prompts import Prompt
from judgekit.records.tables import JUDGMENT, UNNAMED, models_in
from judgekit.records.votes import SKIPPED
from judgekit.stats.jury import JuryRule

J = TypeVar("J", bound=ReadingVotes)


def load_votes(
    job: VoteSources, warnings: list[str], *, texts: bool = False, baselines: Sequence[str] = (), probes: bool = False
) -> pl.DataFrame:
    """One table of the job's votes. With `texts`, a run's prompts and answers come too."""
    sources = job.votes
    tables = [_votes_of(source, job, warnings, texts) for source in sources]
    votes = select_raters(joined(sources, tables, warnings), job.rater)
    if not probes and votes["probe"].null_count() < votes.height:
        votes = votes.filter(pl.col("probe").is_null())
    if stopped_early(sources):
        warnings.append(
            "A run here used --stop-early. Only its raw win rate's interval from `winrate` allows for that."
        )
    if not votes.height:
        raise InputError("There are no votes on real pairs: every row is blank or a probe.")
    if len(baselines) == 1 and baselines[0] not in models_in(votes):
        votes = votes.with_columns(pl.col("model_a", "model_b").replace(UNNAMED_BASELINE, baselines[0]))
    warnings += near_namesakes(models_in(votes))
    if len(sources) > 1:
        if (clashes := repeated(votes).filter(pl.col("rater_kind") == "model")).height:
            row = clashes.row(0, named=True)
            raise InputError(
                f"Two of the sources hold {row['rater']}'s vote on {row['model_a']} and {row['model_b']} for id "
                f"{row['prompt_id']}. Give each source once, and different models different names."
            )
        votes = votes.unique(JUDGMENT, keep="last", maintain_order=True)
        _check_same_answers(votes)
    if job.responses:
        reader = AnswerReader(job, warnings, need_prompts=False)
        reader.read(job.responses)
        votes = with_answers(votes, reader.answers, remeasure="length_unit" in job.model_fields_set)
        _check_answers_apply(votes, set(reader.answers.by_model))
    if job.prompts is not None:
        votes = with_prompts(votes, read_prompts(job.prompts, job, warnings))
    return votes


def _check_answers_apply(votes: pl.DataFrame, answered: set[str]) -> None:
    """Answers that match no vote would leave the votes without lengths, and a gate without its length control."""
    models = models_in(votes) - {UNNAMED_BASELINE}
    measured = {name for side in "ab" for name in votes.drop_nulls(f"length_{side}")[f"model_{side}"].unique()}
    if astray := (models - measured) & answered:
        raise InputError(f"--responses: the answers of {some(sorted(astray))} match no vote. Check their ids.")
    if models - measured and answered - models:
        raise InputError(
            f"--responses holds answers of {some(sorted(answered - models))}, but the votes need those of "
            f'{some(sorted(models - measured))}. Name each file after its model, or add a "model" column.'
        )


def near_namesakes(models: set[str]) -> list[str]:
    spellings: dict[str, list[str]] = {}
    for name in sorted(models):
        spellings.setdefault(name.casefold(), []).append(name)
    alike = [" and ".join(names) for names in spellings.values() if len(names) > 1]
    return [f"These names differ only in case, and count as different models: {some(alike)}."] * bool(alike)


def find_baselines(votes: pl.DataFrame, named: list[str], sources: Sequence[Any]) -> list[str]:
    """The named baselines, or else the one that the runs or the votes leave no doubt about."""
    models = models_in(votes)
    for name in named:
        if name not in models:
            raise InputError(
                f'No model is called "{name}".{suggest(name, models)} There are: {some(sorted(models), 20)}.'
            )
    if named:
        return list(dict.fromkeys(named))
    of_runs = {(run := RunFolder.at(source)) and run.manifest().get("baseline") for source in sources}
    first = votes.select("model_a", "model_b").row(0)
    everywhere = {name for name in first if ((votes["model_a"] == name) | (votes["model_b"] == name)).all()}
    for found in (of_runs, everywhere, everywhere & {UNNAMED_BASELINE}):
        if len(found) == 1 and None not in found:
            return [str(found.pop())]
    if len(everywhere) == 2 and not any(map(RunFolder.at, sources)):
        by_format = {baseline_of(source) for source in sources}
        if len(by_format) == 1 and by_format <= everywhere:
            return [str(by_format.pop())]
    raise InputError(f"Name the baseline with --baseline. The models are: {some(sorted(models), 20)}.")


def by_judge(votes: pl.DataFrame) -> dict[str, pl.DataFrame]:
    return {str(name): part for (name,), part in votes.partition_by("rater", as_dict=True).items()}


def jury_of(sources: Sequence[Any], votes: pl.DataFrame) -> JuryRule | None:
    """The rule of the runs of `compare` that these several judges' votes come from, if they all had one jury."""
    juries: set[tuple[JuryRule, frozenset[str]]] = set()
    for source in sources:
        manifest = run.manifest() if (run := RunFolder.at(source)) else {}
        if manifest.get("command") != "compare":
            return None
        juries.add((manifest["job"].get("jury") or "vote", frozenset(judge["rater"] for judge in manifest["judges"])))
    (rule, jurors), *others = juries
    return rule if not others and len(jurors) > 1 and jurors == set(votes["rater"].unique()) else None


def with_runs_rule(job: J, sources: Sequence[Any]) -> J:
    """A run's two orders are combined as they were in the run, unless the job says how."""
    rules = {run.manifest()["job"].get("combine") if (run := RunFolder.at(each)) else None for each in sources}
    if job.combine is None and len(rules) > 1:
        raise InputError("These sources combine a pair's two orders in different ways. Choose one with --combine.")
    return job.model_copy(update={"combine": job.combine or next(iter(rules), None)})


def only_jurors(votes: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    judges = votes.filter(rater_kind="model")
    if not judges.height:
        warnings.append("These are people's votes, so with --jury a pair counts only if every one of them labelled it.")
    elif left_out := votes.height - judges.height:
        warnings.append(f"{count(left_out, 'vote')} by people left out of the jury. Pass them with --human.")
    return judges if judges.height else votes


def one_rater(votes: pl.DataFrame, *, jury: bool = True) -> pl.DataFrame:
    """People are pooled, but judges never silently: their figures aren't the same thing."""
    raters = votes.select(pl.when(pl.col("rater_kind") == "human").then(pl.lit("people")).otherwise("rater").unique())
    if raters.height > 1:
        raise InputError(
            f"These come from several raters: {some(sorted(raters.to_series()), 20)}. "
            f"Pick one with --rater{', or combine them with --jury' * jury}."
        )
    return votes


def _votes_of(source: Any, job: ReadingVotes, warnings: list[str], texts: bool) -> pl.DataFrame:
    run = RunFolder.at(source)
    if run is None:
        votes = read_votes(source, job, warnings)
        is_blind = votes["hash_a"].count() and not votes["response_a"].count() and models_in(votes) <= set(UNNAMED)
        if is_blind:
            raise InputError(
                "These are blind labels, whose sides are shuffled. Name their run first, and them with --human."
            )
        return votes
    if not run.votes.is_file():
        advice = " For grades, see `scores`, or `calibrate --human GRADES`." * run.grades.is_file()
        raise InputError(f"{run.path} holds no votes; it is a run of `judgekit {run.manifest()['command']}`.{advice}")
    votes = read_votes(run.votes, ReadingVotes(), warnings)
    remeasure = "length_unit" in job.model_fields_set
    return with_answers(votes, run_answers(run, job), remeasure=remeasure) if texts or remeasure else votes


def stopped_early(sources: Sequence[Any]) -> bool:
    """Whether any source is a run that was free to stop on its own results, which biases ordinary intervals."""
    return any((run := RunFolder.at(source)) and run.manifest()["job"].get("stop_early") for source in sources)


def unfinished(sources: Sequence[Any]) -> list[str]:
    return [
        f"{run.path} is not finished, so these figures cover only part of it: {reason}"
        for source in sources
        if (run := RunFolder.at(source)) and (reason := run.left_unfinished())
    ]


def joined(sources: Sequence[Any], tables: Sequence[pl.DataFrame], warnings: list[str]) -> pl.DataFrame:
    """The sources' votes or grades as one table, after the checks that need to know which came from where."""
    paths = Counter(source.resolve() for source in sources if isinstance(source, Path))
    if twice := [path.name for path, times in paths.items() if times > 1]:
        raise InputError(f"{some(twice)} is named twice, and would count twice. Give each source once.")
    # An early stop excuses what is skipped, and in one table it would excuse the others' too.
    for source, table in zip(sources, tables, strict=True) if stopped_early(sources) else ():
        if not stopped_early([source]) and (table["failure"] == SKIPPED).any():
            name = source if isinstance(source, Path) else "The data"
            raise InputError(f"{name} has skipped rows, so it can't be read beside an early stop. Give it alone.")
    warnings += unfinished(sources)
    return pl.concat(tables)


def run_answers(run: RunFolder, job: Reading | None = None) -> AnswerSet:
    """The answers as they were judged."""
    if run.responses.is_file() and not run.responses.stat().st_size:  # `likelihood` has no answers
        return AnswerSet()
    unit = job.length_unit if job else "characters"
    reader = AnswerReader(Reading(prompts=run.prompts, keep_reasoning=True, length_unit=unit), [], need_prompts=False)
    reader.read([run.responses])
    return reader.answers


def _check_same_answers(votes: pl.DataFrame) -> None:
    answers = answers_in(votes.filter(pl.col("probe").is_null())).drop_nulls("hash")
    changed = answers.filter(answers.drop("hash").is_duplicated())
    if changed.height:
        raise InputError(
            f"The sources have different answers under one model's name: {some(changed['model'].unique().sort())}, "
            f'first for id {changed["prompt_id"][0]}. Give each version its own name in a "model" column.'
        )


def with_answers(votes: pl.DataFrame, answers: AnswerSet, *, remeasure: bool = False) -> pl.DataFrame:
    """Fill in the texts, lengths and hashes that the votes lack. With `remeasure`, only texts give lengths."""
    if remeasure:  # a length without its text is in an unknown unit
        votes = votes.with_columns(pl.when(pl.col(f"response_{s}").is_not_null()).then(f"length_{s}") for s in "ab")
    key = ["prompt_id", "turn", "model", "sample"]
    schema = dict(
        zip(
            [*key, "response", "length", "hash"],
            [pl.String, pl.Int64, pl.String, pl.Int64, pl.String, pl.Float64, pl.String],
            strict=True,
        )
    )
    rows = [
        (*answer.key, answer.model, answer.sample, answer.text, answer.length, answer.hash) for answer in answers.all()
    ]
    known = pl.DataFrame(rows, schema=schema, orient="row")
    for side in "ab":
        sided = ["prompt_id", "turn", f"model_{side}", f"sample_{side}"]
        joined = votes.join(known, left_on=sided, right_on=key, how="left", maintain_order="left")
        same_text = pl.col(f"hash_{side}").is_null() | (pl.col(f"hash_{side}") == pl.col("hash"))
        votes = joined.with_columns(
            pl.coalesce(f"{name}_{side}", pl.when(same_text).then(name)) for name in ("response", "length", "hash")
        ).select(votes.columns)
    return with_prompts(votes, answers.prompts)


def with_prompts(votes: pl.DataFrame, prompts: dict[PromptKey, Prompt]) -> pl.DataFrame:
    schema = {"prompt_id": pl.String, "turn": pl.Int64, "asked": pl.String, "kind": pl.String}
    rows = [(*key, "\n\n".join(prompt.user_turns) or None, prompt.category) for key, prompt in prompts.items()]
    joined = votes.join(
        pl.DataFrame(rows, schema=schema, orient="row"), on=["prompt_id", "turn"], how="left", maintain_order="left"
    )
    return joined.with_columns(pl.coalesce("prompt", "asked"), pl.coalesce("category", "kind")).select(votes.columns)


def select_raters(votes: pl.DataFrame, patterns: Sequence[str]) -> pl.DataFrame:
    """The votes of the named raters. A name may leave out its #fingerprint, or use * and ?."""
    names = votes["rater"].unique().sort().to_list() if patterns else []
    chosen: set[str] = set()
    for pattern in patterns:
        matches = [name for name in names if pattern in (name, name.rpartition("#")[0]) or fnmatchcase(name, pattern)]
        matches = matches or [name for name in names if fnmatchcase(name, tidy(pattern))]  # as a header is read
        if not matches:
            raise InputError(f'No rater is called "{pattern}". There are: {some(names, 20)}.')
        chosen.update(matches)
    return votes.filter(pl.col("rater").is_in(list(chosen))) if patterns else votes
