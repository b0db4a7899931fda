"""What should have a row and has none."""

import polars as pl

from judgekit.evidence.evidence import Evidence
from judgekit.records.tables import ANSWER, GRADES, PAIR, PROMPT, ROW_ID, VOTES, completed
from judgekit.records.votes import SKIPPED

_MEETING = [*PROMPT, "model_b"]
_HAS_AN_ID = ~pl.col("prompt_id").str.starts_with(ROW_ID)
_SHARE_IN_BOTH_ORDERS = 0.1
"""A judge that gave more of its verdicts than this in both orders is taken to owe both on every pair."""


def expected_meetings(evidence: Evidence) -> pl.DataFrame:
    """Each prompt with each baseline that a candidate should have met on it."""
    met = evidence.against_baselines.filter(_HAS_AN_ID).select(_MEETING).unique()
    if len(evidence.baselines) == 1 or met.select(PROMPT).is_duplicated().any():
        return evidence.prompts.join(pl.DataFrame({"model_b": evidence.baselines}), how="cross", maintain_order="left")
    # Each prompt has one baseline of its own, as in Arena-Hard.
    prompts = evidence.prompts.join(met, on=PROMPT, how="left", maintain_order="left")
    return prompts.with_columns(pl.col("model_b").fill_null(evidence.baselines[0]))


def missing_comparisons(expected: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """Of the expected meetings, those that one candidate's comparisons lack."""
    return expected.join(own, on=_MEETING, how="anti", maintain_order="left")


def count_missing_comparisons(evidence: Evidence) -> dict[str, int]:
    """For each candidate. An arena's votes lack most meetings, so these are counted without being listed."""
    expected = expected_meetings(evidence).height
    present = evidence.against_baselines.group_by("model_a").agg(pl.struct(_MEETING).filter(_HAS_AN_ID).n_unique())
    return {model: max(expected - meetings, evidence.lost.get(model, 0)) for model, meetings in present.rows()}


def skipped_votes(evidence: Evidence, candidates: list[str]) -> pl.DataFrame:
    """A skipped vote from each rater for each missing comparison, so that a run's own rows show its gaps."""
    expected, rows = expected_meetings(evidence), evidence.against_baselines
    gaps = pl.concat(
        missing_comparisons(expected, rows.filter(model_a=model)).with_columns(model_a=pl.lit(model))
        for model in candidates
    )
    raters = evidence.votes.select("rater", "rater_kind", "is_probability").unique("rater", maintain_order=True)
    votes = gaps.join(raters, how="cross", maintain_order="left").with_columns(
        failure=pl.lit(SKIPPED), repeat=0, sample_a=0, sample_b=0, strong=False, identical=False
    )
    return completed(votes, VOTES)


def skipped_grades(evidence: Evidence) -> pl.DataFrame:
    """A skipped grade for each prompt that a model lacks. It has no hash, since there is no answer."""
    grades = evidence.grades
    models = grades.group_by("model", maintain_order=True).agg(
        pl.col("rater", "rater_kind", "scale").first(ignore_nulls=True), pl.col("sample").min()
    )
    expected = models.join(evidence.prompts, how="cross", maintain_order="left_right")
    gaps = expected.join(grades, on=[*PROMPT, "model"], how="anti", maintain_order="left")
    strata = grades["stratum"].drop_nulls().unique().to_list()
    category = pl.col("category").str.to_lowercase()
    gaps = gaps.with_columns(
        stratum=pl.coalesce("stratum", pl.when(category.is_in(strata)).then(category)),
        failure=pl.lit(SKIPPED),
        weight=1.0,
        must_pass=False,
    )
    return completed(gaps, GRADES)


def missing_samples(answers: pl.DataFrame) -> pl.DataFrame:
    """Attempts that a model lacks although most of its prompts have them, or another model has them on that prompt."""
    answers = answers.filter(_HAS_AN_ID).select(ANSWER).unique(maintain_order=True)
    if answers["sample"].n_unique() < 2:
        return answers.clear()
    answered = answers.select(*PROMPT, "model").unique(maintain_order=True)
    totals = answered.group_by("model").agg(total=pl.len())
    samples = answers.group_by("model", "sample").agg(prompts=pl.len()).join(totals, on="model")
    usual = answered.join(samples.filter(2 * pl.col("prompts") > pl.col("total")), on="model")
    of_others = answered.join(answers.drop("model").unique(), on=PROMPT).join(samples, on=["model", "sample"])
    expected = pl.concat([usual.select(ANSWER), of_others.select(ANSWER)]).unique().sort(ANSWER)
    return expected.join(answers, on=ANSWER, how="anti", maintain_order="left")


def expected_items(evidence: Evidence) -> pl.DataFrame:
    """Each prompt's items, with `must_pass`: those that it has a row for, and those of a rubric that it should have.

    A file doesn't say what its rubric was. An item is taken to be part of one if most prompts of a category have it,
    or if it is must-pass and several do. A bare number is a place in a checklist, and names no item.
    """
    items = evidence.grades.drop_nulls("item")
    asked = items.select(*PROMPT, "item", "must_pass")
    if not evidence.knows_its_items:
        prompts = evidence.prompts.join(items, on=PROMPT, how="semi").select(*PROMPT, "category")
        is_named = pl.col("question").is_not_null() | ~pl.col("item").str.contains(r"^\d+$")
        uses = items.filter(is_named).drop("category").join(prompts, on=PROMPT)
        uses = uses.group_by("category", "item", "question").agg(
            pl.col("must_pass").any(), prompts=pl.struct(PROMPT).n_unique()
        )
        uses = uses.join(prompts.group_by("category").agg(total=pl.len()), on="category", nulls_equal=True)
        several, most = pl.col("prompts") > 1, 2 * pl.col("prompts") > pl.col("total")
        rubric = uses.filter(several & (most | pl.col("must_pass")))
        inferred = evidence.prompts.join(rubric, on="category", nulls_equal=True).select(asked.columns)
        asked = pl.concat([asked, inferred.join(asked, on=[*PROMPT, "item"], how="anti")])
    return asked.group_by(*PROMPT, "item").agg(pl.col("must_pass").any())


def lacks_an_order(comparisons: pl.DataFrame) -> pl.Expr:
    """Whether a comparison has one order's verdict, from a judge that gave both on other pairs."""
    has_both = pl.col("p_forward").is_not_null() & pl.col("p_backward").is_not_null()
    is_judged = pl.col("failure").is_null() & (pl.col("rater_kind") == "model") & ~pl.col("identical")
    share = comparisons.filter(is_judged).select(has_both.mean()).item() or 0
    return is_judged & ~has_both if share > _SHARE_IN_BOTH_ORDERS else pl.lit(False)


def unjudged_labels(labels: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    """Labelled pairs that have no row from the judge. Labels on models that it never compared are another matter."""
    compared = labels.join(verdicts, on=["model_a", "model_b"], how="semi")
    return compared.join(verdicts, on=PAIR, how="anti").unique(PAIR)
