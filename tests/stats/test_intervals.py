import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from statsmodels.stats.proportion import proportion_confint

from judgekit.stats.intervals import DIFFERENCE, RATE, interval, pooled_mean, prompt_mean, ratio


def test_the_error_matches_statsmodels_clustered_one():
    random = np.random.default_rng(0)
    prompt = np.repeat(np.arange(40), 3)
    score = (random.random(40)[prompt] + random.random(120)) / 2
    theirs = sm.OLS(score, np.ones(120)).fit(cov_type="cluster", cov_kwds={"groups": prompt})

    ours = pooled_mean(pl.DataFrame({"prompt_id": prompt, "score": score}), pl.col("score"))

    assert (ours.value, ours.se, ours.n) == pytest.approx((theirs.params[0], theirs.bse[0], 40))


def test_copies_of_a_prompt_add_no_certainty_and_no_weight():
    once = pl.DataFrame({"prompt_id": range(10), "score": [0, 1, 1, 0.5, 1, 0, 1, 1, 0, 1]}, strict=False)
    assert prompt_mean(pl.concat([once, *[once[:1]] * 9]), pl.col("score")) == prompt_mean(once, pl.col("score"))


def test_unanimous_data_keep_a_width_and_one_prompt_has_no_interval():
    wins, ties = (ratio(np.full(20, score), np.ones(20)) for score in (1.0, 0.5))

    assert (wins.low, wins.high) == pytest.approx((0.025 ** (1 / 20), 1))
    assert ties.low < 0.45 < 0.55 < ties.high
    assert ratio(np.ones(1), np.ones(1)) is None


@given(st.lists(st.floats(0, 1), min_size=2, max_size=30))
def test_an_interval_holds_its_estimate_and_mirrors_with_the_roles(scores):
    ours, theirs = (ratio(side, np.ones(len(scores))) for side in (np.array(scores), 1 - np.array(scores)))

    assert 0 <= ours.low <= ours.value <= ours.high <= 1
    assert (ours.low, ours.high) == pytest.approx((1 - theirs.high, 1 - theirs.low), abs=1e-6)


@pytest.mark.parametrize(("truth", "bounds"), [(0.1, RATE), (0.55, RATE), (0.05, DIFFERENCE)])
def test_coverage_at_200_prompts(truth, bounds):
    random, covered = np.random.default_rng(1), 0
    for _ in range(1500):
        scores = (
            random.beta(truth, 1 - truth, 200)
            if bounds == RATE
            else random.choice([-1.0, 0, 1], 200, p=[0.1, 0.75, 0.15])
        )
        found = ratio(scores, np.ones(200), bounds)
        covered += found.low <= truth <= found.high
    assert 0.93 <= covered / 1500 <= 0.97


def test_coverage_when_a_few_prompts_weigh_most():
    random, covered = np.random.default_rng(2), 0
    for _ in range(1500):
        weights = np.where(random.random(24) < 0.15, 15.0, 1.0)
        found = ratio(random.binomial(weights.astype(int), random.beta(1.4, 0.6, 24)).astype(float), weights)
        covered += found.low <= 0.7 <= found.high
    assert covered / 1500 >= 0.93


@pytest.mark.parametrize("share", [0.1, 0.5, 0.93])
def test_the_bounded_interval_is_wilsons_by_statsmodels(share):
    found = interval(share, (share * (1 - share) / 400) ** 0.5, 10**9, (0, 1))
    assert (found.low, found.high) == pytest.approx(proportion_confint(400 * share, 400, method="wilson"))


@pytest.mark.parametrize("prompts", [30, 100, 500])
def test_a_difference_covers_when_a_few_prompts_fall_and_none_rises(prompts):
    def low(falls):
        changes = {"prompt_id": [str(n) for n in range(prompts)], "score": [-float(n < falls) for n in range(prompts)]}
        return prompt_mean(pl.DataFrame(changes), pl.col("score"), bounds=DIFFERENCE).low

    falls = np.arange(30)
    lows = np.array([low(each) for each in falls])
    for rate in np.arange(1, 13, 0.25) / prompts:
        assert binom.pmf(falls, prompts, rate)[lows > -rate].sum() < 0.045
