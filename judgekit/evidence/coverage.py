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
    status = _status(evidence, has_answers, is_empty, missing.lacks_an_order(rows))
    rows = rows.with_columns(status=status, model="model_a", sample="sample_a")
    samples = _missing_samples(rows, evidence)
    coverages = {}
    for (model,), own in rows.partition_by("model", as_dict=True).items():
        gaps = missing.missing_comparisons(expected, own).with_columns(model=pl.lit(model), sample=0)
        coverages[str(model)] = _coverage(own, gaps, samples.filter(model=model))
    return coverages


def of_graded_models(evidence: Evidence) -> dict[str, Coverage]:
    """Each model's answers. The evidence already has a skipped grade for each prompt that a model lacks."""
    answers = answer_scores(evidence.grades)
    items = evidence.grades.drop_nulls("item")
    by_items = items.select(*ANSWER, "rater").join(
        evidence.grades.filter(pl.col("item").is_null()), on=[*ANSWER, "rater"], how="anti"
    )
    owed = by_items.select(ANSWER).unique().join(missing.expected_items(evidence), on=PROMPT)
    short = owed.join(items, on=[*ANSWER, "item"], how="anti").select(ANSWER).unique().with_columns(is_short=True)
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
    verdicts = graded.group_by(ANSWER).agg(passed=PASSED.mean())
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
    return missing.missing_samples(rows).join(evidence.prompts, on=PROMPT, how="left", maintain_order="left")


def _coverage(present: pl.DataFrame, *gaps: pl.DataFrame) -> Coverage:
    present = present.with_columns(given="score", score=pl.when(_STATUS == "scored").then("score"))
    absent = [completed(table, _COLUMNS).with_columns(status=pl.lit("missing")) for table in gaps]
    return Coverage(pl.concat([completed(present, _COLUMNS), *absent]))
