"""Prompt ids with the same input weigh one each in a figure, and count as one prompt in its interval."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from pydantic import BaseModel

from judgekit.calibration import items
from judgekit.calibration.audit import audit_judge
from judgekit.calibration.drift import drift
from judgekit.calibration.judge import calibrate_judge, paired_agreement
from judgekit.calibration.matching import match_labels
from judgekit.calibration.people import describe_people
from judgekit.formats.grades import read_grades
from judgekit.formats.votes import read_votes
from judgekit.jobs.reading import Reading, ReadingVotes
from judgekit.measures.attempts import with_costs, with_pass_rates
from judgekit.measures.cutoff import around_cutoff
from judgekit.measures.likelihood import perplexity, text_table
from judgekit.measures.scoring import Scored
from judgekit.records.estimate import Estimate
from judgekit.results.trend import TrendPoint
from judgekit.stats.comparisons import against, as_cast, combine_orders
from judgekit.stats.corrected import correct
from judgekit.stats.intervals import pooled_mean, prompt_mean, prompt_means_and_clusters
from judgekit.stats.jury import jury_comparisons
from judgekit.stats.position import position
from judgekit.stats.power import plan_from_pilot
from judgekit.stats.rank import rank
from judgekit.stats.scores import Scorer
from judgekit.stats.sequential import anytime_mean
from judgekit.stats.trend import Measured, trend
from judgekit.stats.winrate import fit_lengths, win_rates
from tests.support import vote

SCORE = pl.col("score")
MODELS = ("m1", "m2", "m3", "old")


def votes(prompts=5, rater="judge", seed=0, **fields):
    """Every pair of models in both orders. The rater sees each answer's quality through noise."""
    world, noise = np.random.default_rng(1), np.random.default_rng(seed + 100)
    rows = []
    for prompt in range(prompts):
        quality = dict(zip(MODELS, world.normal(size=4), strict=True))
        length = dict(zip(MODELS, world.integers(100, 900, 4).tolist(), strict=True))
        for pair in combinations(MODELS, 2):
            for a, b in (pair, pair[::-1]):
                winner = "a" if quality[a] - quality[b] + noise.normal(0, 0.7) > 0 else "b"
                about = {"length_a": length[a], "length_b": length[b], "category": "xy"[prompt % 2]}
                rows.append(vote(f"p{prompt:02}", winner, a, b, rater, **about, **fields))
    return read_votes(rows, ReadingVotes(), [])


def labels(prompts=5):
    return pl.concat(votes(prompts, f"person {n}", seed=n, rater_kind="human") for n in (1, 2, 3))


def grades(prompts=5, samples=2, item_names=("clear", "right")):
    random = np.random.default_rng(3)
    rows = [
        {"prompt_id": f"p{prompt:02}", "model": model, "sample": sample, "item": item, "score": int(random.integers(2))}
        for prompt in range(prompts)
        for model in ("new", "old")
        for sample in range(samples)
        for item in item_names
    ]
    category = pl.col("prompt_id").is_in(["p00", "p01"]).cast(pl.String)
    return read_grades(rows, Reading(), []).with_columns(cost=random.uniform(1, 2, len(rows)), category=category)


def copied(table, copies=80):
    """Each prompt under several ids. `copies` is their number, or a list with one for each prompt."""
    names = table["prompt_id"].unique().sort()
    sizes = np.broadcast_to(copies, len(names))
    ids = [(name, f"{name}-{n}") for name, size in zip(names, sizes, strict=True) for n in range(size)]
    ids = pl.DataFrame(ids, schema=["prompt_id", "copy"], orient="row")
    joined = table.join(ids, on="prompt_id", maintain_order="left_right")
    return joined.with_columns(cluster="prompt_id", prompt_id="copy").drop("copy")


def unclustered(table):
    return table.with_columns(cluster=pl.lit(None, pl.String))


def estimates(result, path=""):
    """Every Estimate anywhere in a result, by its path."""
    if isinstance(result, Estimate):
        return {path: result}
    if isinstance(result, BaseModel):
        result = dict(result)
    if isinstance(result, list | tuple):
        result = dict(enumerate(result))
    found = {}
    if isinstance(result, dict):
        for name, part in result.items():
            found |= estimates(part, f"{path}/{name}")
    return found


def winrates(repeat):
    rows = against(combine_orders(repeat(votes())), ["old"])
    return win_rates(rows, None, versus="m1", scores=["wb-reward", "arena-hard"])


def jury(repeat):
    both = combine_orders(repeat(pl.concat([votes(), votes(rater="second", seed=9)])))
    return win_rates(against(jury_comparisons(both, "mean"), ["old"]), None)


def ratings(repeat, resamples=None):
    table = combine_orders(repeat(votes()))
    return rank(table, (), one_a_prompt=False, resamples=resamples, seed=0)


def arena_ratings(repeat):
    rows = [vote(f"p{n:02}", winner) for n, winner in enumerate("aabab")]
    return rank(as_cast(repeat(read_votes(rows, ReadingVotes(), []))), (), one_a_prompt=True, resamples=None, seed=0)


def attempts(repeat):
    scorer = Scorer(repeat(grades(item_names=["right"])))
    return with_costs([with_pass_rates(model, scorer, 2, []) for model in scorer.models()], scorer.answers)


def cutoff(repeat):
    table = repeat(grades())
    earlier = {name for name in table["prompt_id"] if name < "p02"}
    return around_cutoff(Scorer(table), earlier, set(table["prompt_id"]) - earlier)


def trend_change(repeat):
    point = TrendPoint(place=1, run="run", date="", model="new", series="", value=None)
    answers = Scorer(repeat(grades())).answers
    return trend([Measured(point, {}, answers.filter(model=name), 1) for name in ("old", "new")])


def calibration(repeat):
    """The labels don't say which ids are copies. The judge's rows do."""
    judge, other = (combine_orders(repeat(votes(seed=seed))) for seed in (0, 9))
    people = combine_orders(unclustered(repeat(labels())))
    result = calibrate_judge(judge, people, ties=True)
    return result, paired_agreement(judge, other, people, ties=True)


def annotators(repeat):
    matched = match_labels(unclustered(repeat(labels())), repeat(votes()), [])
    result = describe_people(items.peoples_verdicts(combine_orders(matched)))
    return result.annotators, result.annotator_pairs, result.fleiss_kappa


def audit(repeat):
    probes = [votes(seed=4, probe="padding"), *(votes(seed=n, probe="repeat", repeat=n) for n in (0, 1))]
    judge = combine_orders(repeat(pl.concat([votes(), *probes])))
    return audit_judge(judge, combine_orders(unclustered(repeat(labels()))), own=["m2"])


def drifted(repeat):
    fresh = pl.concat(votes(seed=n + 1, repeat=n) for n in (0, 1))
    return drift(repeat(votes()), repeat(fresh), "old", 0.05)


FIGURES = {
    "win rates": winrates,
    "jury": jury,
    "position": lambda repeat: position(combine_orders(repeat(votes()))),
    "position after an early stop": lambda repeat: position(combine_orders(repeat(votes())), anytime=True),
    "ratings": ratings,
    "bootstrapped ratings": lambda repeat: ratings(repeat, resamples=50),
    "ratings from one vote a prompt": arena_ratings,
    "scores": lambda repeat: Scorer(repeat(grades()), "old").models(),
    "scores after an early stop": lambda repeat: Scorer(repeat(grades()), "old", anytime=True).models(),
    "strata": lambda repeat: Scorer(repeat(grades().with_columns(stratum="category")), "old").models(),
    "attempts": attempts,
    "cutoff": cutoff,
    "trend": trend_change,
    "calibration": calibration,
    "annotators": annotators,
    "audit": audit,
    "drift": drifted,
}


@pytest.mark.parametrize("figure", FIGURES.values(), ids=FIGURES)
def test_five_prompts_under_400_ids_get_the_figures_of_five(figure):
    alone, repeated = estimates(figure(lambda table: table)), estimates(figure(copied))

    assert alone
    assert repeated.keys() == alone.keys()
    for path, estimate in repeated.items():
        assert estimate.n <= 5, path
        assert dict(estimate) == pytest.approx(dict(alone[path]), rel=1e-4, abs=1e-6), path


@pytest.mark.parametrize("figure", FIGURES.values(), ids=FIGURES)
def test_unequal_clusters_leave_every_value_as_it_was(figure):
    sizes = [12, 1, 3, 1, 5]
    clustered = estimates(figure(lambda table: copied(table, sizes)))
    by_id = estimates(figure(lambda table: unclustered(copied(table, sizes))))

    assert clustered
    for path, estimate in clustered.items():
        assert estimate.n <= 5, path
        assert estimate.value == pytest.approx(by_id[path].value, abs=1e-12), path


@pytest.mark.parametrize("figure", FIGURES.values(), ids=FIGURES)
def test_a_table_may_lack_the_columns(figure):
    without = figure(lambda table: table.drop("cluster", "input_hash"))
    assert estimates(without) == estimates(figure(lambda table: table))


def test_a_cluster_is_not_confused_with_a_prompt_id_of_the_same_name():
    table = pl.DataFrame({"prompt_id": ["a", "b", "c"], "cluster": [None, "a", "a"], "score": [1.0, 0.0, 0.0]})
    assert prompt_mean(table, SCORE).n == 2


def test_one_prompt_under_many_ids_has_no_interval():
    table = copied(pl.DataFrame({"prompt_id": ["a"], "score": [1.0]}))
    assert [mean(table, SCORE) for mean in (prompt_mean, pooled_mean, anytime_mean)] == [None] * 3


def test_mcnemars_test_is_not_given_for_copies():
    table = grades(samples=1, item_names=["right"])

    def p_value(table):
        return next(model for model in Scorer(table, "old").models() if model.paired).paired.mcnemar_p

    assert p_value(table) is not None
    assert p_value(copied(table, [2, 1, 1, 1, 1])) is None


def test_copies_do_not_make_an_unbeaten_model_clearly_the_best():
    table = as_cast(copied(read_votes([vote(f"p{n}", "a") for n in range(4)], ReadingVotes(), [])))
    assert rank(table, (), one_a_prompt=True, resamples=None, seed=0).models[0].rank_range == (1, 2)


@pytest.mark.parametrize("anchored", [False, True])
def test_length_control_keeps_its_figures_and_widens_their_intervals(anchored):
    rows = against(combine_orders(copied(votes(12), 20)), ["old"])
    anchor = fit_lengths(rows).anchor() if anchored else None

    def figures(rows, anchor=None):
        fit = fit_lengths(rows, anchor)
        return estimates([fit.models, fit.categories("m1"), fit.difference("m1", "m2")])

    clustered, by_id = figures(rows, anchor), figures(unclustered(rows), anchor)

    assert clustered.keys() == by_id.keys()
    for path, estimate in clustered.items():
        assert estimate.value == by_id[path].value
        assert estimate.n == by_id[path].n / 20
        assert estimate.se > 2 * by_id[path].se


def test_a_lone_models_controlled_rate_gets_the_interval_of_the_distinct_prompts():
    rows = against(combine_orders(votes()), ["old"]).filter(model_a="m1")
    alone, repeated = (fit_lengths(table).models["m1"].estimate for table in (rows, copied(rows)))
    assert (repeated.low, repeated.high, repeated.n) == pytest.approx((alone.low, alone.high, 5))


def test_the_corrected_win_rate_keeps_its_value_and_counts_clusters():
    def candidate(table):
        return against(combine_orders(table), ["old"]).filter(model_a="m1")

    rows, people = candidate(votes(40)), candidate(labels(15))
    alone = correct(rows, people, 0.1)
    clustered = correct(copied(rows, 20), copied(people, 20), 0.1)
    by_id = correct(unclustered(copied(rows, 20)), copied(people, 20), 0.1)

    assert dict(clustered.labels_alone) == pytest.approx(dict(alone.labels_alone))
    assert clustered.estimate.value == pytest.approx(by_id.estimate.value, abs=1e-12)
    assert clustered.estimate.n == 40
    assert clustered.estimate.se >= alone.estimate.se
    assert correct(copied(rows), copied(candidate(labels(5))), 0.1) is None


def test_a_pilot_with_copies_plans_like_its_distinct_prompts():
    table = pl.DataFrame({"prompt_id": list("abcde"), "score": [1.0, 0.0, 0.5, 1.0, 1.0]})
    outcomes, clusters = prompt_means_and_clusters(copied(table), SCORE)

    alone = plan_from_pilot(table["score"].to_numpy(), 0.05, None, 0.8)
    repeated = plan_from_pilot(outcomes, 0.05, None, 0.8, clusters=clusters)

    assert (repeated.size, repeated.prompts_needed_range) == (5, alone.prompts_needed_range)


def test_perplexity_counts_copies_of_a_text_once():
    texts = [(f"{n}-{copy}", n, Scored([-1.0 - n], 4)) for n in range(5) for copy in range(3)]
    clusters = {name: str(n) for name, n, _ in texts}
    assert dict(perplexity(text_table(texts, clusters))) == pytest.approx(dict(perplexity(text_table(texts[::3]))))


@pytest.mark.parametrize("mean", [prompt_mean, anytime_mean])
def test_intervals_cover_when_a_few_large_clusters_score_differently(mean):
    """A fifth of the prompts have ten ids each and win 30%. The rest have one id and win 70%."""
    random = np.random.default_rng(0)
    truth = (0.2 * 10 * 0.3 + 0.8 * 0.7) / (0.2 * 10 + 0.8)
    covered = []
    for _ in range(300):
        is_large = random.random(60) < 0.2
        won = random.random(60) < np.where(is_large, 0.3, 0.7)
        cluster = np.repeat(np.arange(60), np.where(is_large, 10, 1))
        table = pl.DataFrame({"prompt_id": np.arange(len(cluster)), "cluster": cluster, "score": won[cluster]})
        estimate = mean(table.cast({"prompt_id": pl.String, "cluster": pl.String}), SCORE)
        covered.append(estimate.low <= truth <= estimate.high)

    assert np.mean(covered) >= 0.93
