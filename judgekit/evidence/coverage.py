"""For a gate: every row that a model should have, and which of them can't be relied on."""

from dataclasses import dataclass

import polars as pl

from judgekit.evidence import missing
from judgekit.evidence.evidence import Evidence
from judgekit.records.tables import ANSWER, GRADES, PROMPT, completed
from judgekit.records.text import EMPTY_HASH
from judgekit.records.votes import SKIPPED
from judgekit.stats.grades import PASSED, answer_scores

_COLUMNS = {name: GRADES[name] for name in (*ANSWER, "cluster", "category", "stratum", "prompt", "score")}
_COLUMNS |= {"given": pl.Float64, "status": pl.String}
_STATUS = pl.col("status")
_MEETING = [*PROMPT, "model_a", "model_b"]


@dataclass(frozen=True)
class Coverage:
    """A row's `status` is scored, failed, missing, empty or unreached. Only the first has a `score`.
    `given` is what the judge said, which an empty answer has too.

    An empty answer may be the model's own or a hole in the file, so a gate allows for either. An unreached row was
    left out at random by an early stop, and so is not lost.
    """

    rows: pl.DataFrame

    def count(self, status: str) -> int:
        return self.rows.filter(status == _STATUS).height

    @property
    def requested(self) -> int:
        return self.rows.height

    @property
    def lost(self) -> int:
        return self.count("failed") + self.count("missing") + self.count("empty")

    @property
    def lost_share(self) -> float:
        """With each prompt weighing one, as in the figures."""
        by_prompt = self._reached.group_by("prompt_id").agg(pl.col("score").is_null().mean())
        return float(by_prompt["score"].to_numpy().mean()) if by_prompt.height else 0.0

    def filled(self, score: float) -> pl.DataFrame:
        """The rows, with this score wherever one is lost."""
        return self._reached.with_columns(pl.col("score").fill_null(score), failure=pl.lit(None, pl.String))

    @property
    def judged(self) -> pl.DataFrame:
        """The rows that a figure is estimated from."""
        return self.rows.drop_nulls("given").with_columns(score="given", failure=pl.lit(None, pl.String))

    def within(self, is_inside: pl.Series) -> "Coverage":
        """A slice. A missing or failed row of which it is unknown whether it is inside counts as inside."""
        return Coverage(self.rows.filter(is_inside.fill_null(self.rows["status"].is_in(["missing", "failed"]))))

    def on_prompts_of(self, other: "Coverage") -> "Coverage":
        return Coverage(self.rows.join(other.rows, on=PROMPT, how="semi", maintain_order="left"))

    @property
    def _reached(self) -> pl.DataFrame:
        return self.rows.filter(_STATUS != "unreached")


def of_candidates(evidence: Evidence) -> dict[str, Coverage]:
    """Each candidate's comparisons with the baselines."""
    rows, expected = evidence.against_baselines, missing.expected_meetings(evidence)
    has_answers = pl.col("hash_a").is_not_null() & pl.col("hash_b").is_not_null()
    is_empty = _is_empty(rows, evidence, "_a") | _is_empty(rows, evidence, "_b")
    lacking = _lacking_samples(rows)
    rows = rows.with_columns(is_surplus=_is_surplus(rows, lacking))
    status = _status(evidence, has_answers, is_empty, missing.lacks_an_order(rows) | pl.col("is_surplus"))
    rows = rows.with_columns(status=status, model="model_a", sample="sample_a")
    repeats = missing.missing_repeats(rows).with_columns(sample="sample_a")
    parts = pl.concat(table.select(*_MEETING, "sample") for table in (_unfilled(lacking, rows), repeats))
    parts = parts.rename({"model_a": "model"}).join(evidence.prompts, on=PROMPT, how="left", maintain_order="left")
    coverages = {}
    for (model,), own in rows.partition_by("model", as_dict=True).items():
        gaps = missing.missing_comparisons(expected, own).with_columns(model=pl.lit(model), sample=0)
        coverages[str(model)] = _coverage(own, gaps, parts.filter(model=model))
    return coverages


def _lacking_samples(rows: pl.DataFrame) -> pl.DataFrame:
    """For each meeting of a candidate and a baseline on a prompt, each `sample` that a `side` lacks."""
    # The one row that stands for a whole missing meeting says 0, even where samples are numbered from 1.
    has_no_answers = pl.col("failure").eq_missing(SKIPPED) & pl.col("hash_a").is_null()
    if rows["failure"].count():
        rows = rows.filter(~has_no_answers.all().over(_MEETING))
    answers = pl.concat(rows.select(*PROMPT, model=f"model_{side}", sample=f"sample_{side}") for side in "ab")
    absent = missing.missing_samples(answers)
    return pl.concat(
        rows.select(_MEETING)
        .join(absent.rename({"model": f"model_{side}"}), on=[*PROMPT, f"model_{side}"], maintain_order="left")
        .unique(maintain_order=True)
        .with_columns(side=pl.lit(side))
        for side in "ab"
    )


def _is_surplus(rows: pl.DataFrame, lacking: pl.DataFrame) -> pl.Expr:
    """Samples meet in turn, so one that is left also takes the places of those that are gone. It counts only once."""
    is_surplus = pl.lit(False)
    for (side,), own in lacking.partition_by("side", as_dict=True).items():
        short = own.select(_MEETING).unique().with_columns(is_short=True)
        is_short = rows.select(_MEETING).join(short, on=_MEETING, how="left", maintain_order="left")["is_short"]
        is_reused = ~pl.struct(*_MEETING, f"sample_{side}", "rater", "repeat").is_first_distinct()
        is_surplus |= pl.lit(is_short.fill_null(False)) & is_reused
    return is_surplus


def _unfilled(lacking: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """The comparisons that lacking samples would have been in, less those that a surplus row already stands for."""
    surplus = rows.filter("is_surplus").group_by(_MEETING).len("surplus")
    gaps = lacking.unique([*_MEETING, "sample"], maintain_order=True)
    gaps = gaps.join(surplus, on=_MEETING, how="left", maintain_order="left")
    return gaps.filter(pl.int_range(pl.len()).over(_MEETING) >= pl.col("surplus").fill_null(0))


def of_graded_models(evidence: Evidence) -> dict[str, Coverage]:
    """Each model's answers. The evidence already has a skipped grade for each prompt that a model lacks."""
    answers = answer_scores(evidence.grades)
    short = missing.answers_lacking_items(evidence).with_columns(is_short=True)
    answers = answers.join(short, on=ANSWER, how="left", maintain_order="left")
    has_answer, is_short = pl.col("hash").is_not_null(), pl.col("is_short").fill_null(False)
    answers = answers.with_columns(status=_status(evidence, has_answer, _is_empty(answers, evidence), is_short))
    samples = _missing_samples(answers, evidence)
    return {
        str(model): _coverage(own, samples.filter(model=model))
        for (model,), own in answers.partition_by("model", as_dict=True).items()
    }


def of_item(answers: Coverage, evidence: Evidence, item: str) -> Coverage:
    """Whether one model's answers pass an item. It can have a verdict although another item of that answer has none."""
    graded = evidence.grades.filter(item=item)
    verdicts = graded.group_by(ANSWER).agg(passed=pl.when(~PASSED.has_nulls()).then(PASSED.mean()))
    asked = missing.expected_items(evidence).group_by(PROMPT).agg(is_asked=(pl.col("item") == item).any())
    rows = answers.rows.unique(ANSWER, keep="first", maintain_order=True)
    rows = rows.join(asked, on=PROMPT, how="left", maintain_order="left")
    # A prompt for which no model has any item may have had this one.
    rows = rows.filter(pl.col("is_asked").fill_null(_STATUS != "scored"))
    rows = rows.join(verdicts, on=ANSWER, how="left", maintain_order="left")
    status = (
        pl.when(pl.col("passed").is_not_null() & (_STATUS != "empty"))
        .then(pl.lit("scored"))
        .when(_STATUS == "scored")
        .then(pl.lit("missing"))
        .otherwise(_STATUS)
    )
    return _coverage(rows.with_columns(score="passed", status=status))


def _status(evidence: Evidence, has_answers: pl.Expr, is_empty: pl.Expr, is_partial: pl.Expr) -> pl.Expr:
    is_skipped = pl.col("failure").eq_missing(SKIPPED)
    return (
        pl.when(is_skipped & has_answers & evidence.stopped_early & ~is_empty)
        .then(pl.lit("unreached"))
        .when(~is_skipped & pl.col("failure").is_not_null())
        .then(pl.lit("failed"))
        .when(is_empty)
        .then(pl.lit("empty"))
        .when(is_skipped | is_partial)
        .then(pl.lit("missing"))
        .otherwise(pl.lit("scored"))
    )


def _is_empty(table: pl.DataFrame, evidence: Evidence, side: str = "") -> pl.Expr:
    """Only its transcript tells an agent that ended on a tool call from an answer that is empty."""
    has_no_text = table[f"hash{side}"].eq_missing(EMPTY_HASH)
    places = has_no_text.arg_true()
    for place, name in zip(places, table.select(*PROMPT, f"model{side}", f"sample{side}")[places].rows(), strict=True):
        found = evidence.find(*name)
        if found and found[1].ends_on_a_tool:
            has_no_text[place] = False
    return pl.lit(has_no_text)


def _missing_samples(rows: pl.DataFrame, evidence: Evidence) -> pl.DataFrame:
    answers = pl.concat([rows.select(ANSWER), evidence.identical])
    return missing.missing_samples(answers).join(evidence.prompts, on=PROMPT, how="left", maintain_order="left")


def _coverage(present: pl.DataFrame, *gaps: pl.DataFrame) -> Coverage:
    present = present.with_columns(given="score", score=pl.when(_STATUS == "scored").then("score"))
    absent = [completed(table, _COLUMNS).with_columns(status=pl.lit("missing")) for table in gaps]
    return Coverage(pl.concat([completed(present, _COLUMNS), *absent]))
