"""Judges that are fair but unusual, and biases or changes that the obvious figure misses."""

import random
import re
from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

import judgekit
from tests.support import Scripted, answers, prefers_good, vote


def finding(name, votes, **options):
    return next(bias for bias in judgekit.audit(votes, **options).judges[0].findings if bias.name == name)


def length_world(sharpness, taste=0.0, people=1, seed=0, prompts=1000):
    """Longer answers are mostly better, and people see quality alone."""
    draw = np.random.default_rng(seed)
    quality = draw.normal(0, 2, prompts)
    longer = np.sign(quality + draw.normal(0, 2, prompts))

    def votes(rater, log_odds, swap=False):
        won = draw.random(prompts) < expit(log_odds)
        names, (ours, theirs) = ("new", "old")[:: -1 if swap else 1], "ba" if swap else "ab"
        return [
            vote(n, ours if won[n] else theirs, *names, rater, **{f"length_{ours}": 5 + sign, f"length_{theirs}": 5})
            for n, sign in enumerate(longer)
        ]

    judged = [row for swap in (False, True) for row in votes("judge", sharpness * quality + taste * longer, swap)]
    return judged, [row for n in range(people) for row in votes(f"person {n}", quality)]


@pytest.mark.parametrize("people", [1, 2])
@pytest.mark.parametrize("sharpness", [0, 0.3, 10])
def test_a_length_blind_judge_is_not_accused_for_being_sharper_or_noisier(sharpness, people):
    votes, labels = length_world(sharpness, people=people)
    found = finding("verbosity", votes, human=labels)
    assert (found.status, abs(found.estimate.value) > 0.05) == ("not enough data", True)


@pytest.mark.parametrize(("taste", "people"), [(1.5, 2), (4, 1), (99, 1), (-2, 1)])
def test_a_taste_for_length_is_found_where_length_tracks_quality(taste, people):
    votes, labels = length_world(1, taste, people)
    assert finding("verbosity", votes, human=labels).status == "biased"


def test_the_rates_quoted_for_verbosity_are_those_behind_the_excess():
    votes, labels = length_world(0.5, 1)
    found = finding("verbosity", votes, human=labels[:200])
    ours, theirs = map(int, re.findall(r"(\d+)%", found.detail))
    assert ours - theirs == pytest.approx(100 * found.estimate.value, abs=1)


def panel(strengths, sharpness, favour=0.0, seed=0, prompts=400):
    draw, names = np.random.default_rng(seed), ["own", "p", "q"]
    return [
        [
            vote(n, "ba"[int(draw.random() < chance)], names[a], names[b], rater)
            for a, b in combinations(range(len(strengths)), 2)
            for chance in [expit(scale * (strengths[a] - strengths[b]) + push * (a == 0))]
            for n in range(prompts)
        ]
        for rater, scale, push in (("judge", sharpness, favour), ("person", 1, 0))
    ]


@pytest.mark.parametrize("strengths", [(0.8, 0), (0.25, 0), (0.8, 0, 0.1), (-0.8, 0, 0.1)])
def test_a_sharper_judge_of_two_or_three_models_is_not_self_preferring(strengths):
    for seed in range(3):
        votes, labels = panel(strengths, 4, seed=seed)
        assert finding("self_preference", votes, human=labels, own_model="own").status == "not enough data"


@pytest.mark.parametrize("strengths", [(0, 0), (-0.8, 0), (0, 0.8, -0.8)])
def test_self_preference_that_no_sharpness_explains_is_found(strengths):
    votes, labels = panel(strengths, 1, favour=2)
    assert finding("self_preference", votes, human=labels, own_model="own").status == "biased"


def test_a_judge_with_one_order_and_uneven_noise_has_no_loop():
    draw, chances = random.Random(0), {"xy": 0.9, "yz": 0.9, "xz": 0.75}
    votes = [vote(n, "ba"[draw.random() < p], *pair) for n in range(600) for pair, p in chances.items()]
    assert finding("cycles", votes).status != "biased"


def test_a_lean_to_the_first_slot_is_found_though_it_never_changes_a_verdict():
    votes = [vote(n, None, p_a=(0.95, 0.4)[n % 2]) for n in range(100)]
    votes += [vote(n, None, "old", "new", p_a=(0.4, 0.95)[n % 2]) for n in range(100)]
    found = finding("position", votes)
    assert (found.status, found.estimate.value) == ("biased", pytest.approx(0.675))


@pytest.mark.parametrize(("chances", "flips"), [((0.49, 0.51), 0), ((0.54, 0.56), 0), ((0.4, 0.6), 1)])
def test_a_probability_that_barely_moves_is_a_stable_verdict(chances, flips):
    votes = [vote(n, None, p_a=p, probe="repeat", repeat=k) for n in range(30) for k, p in enumerate(chances)]
    assert judgekit.audit(votes).judges[0].probes[0].flip_rate.value == flips


@pytest.mark.parametrize("pairs", [["xy"], ["xy", "yz", "xz"]])
def test_many_failures_are_a_finding_though_they_fall_on_no_one_model(pairs):
    found = finding("failures", [vote(n, "a" if n % 5 > 1 else None, *pair) for n in range(200) for pair in pairs])
    assert (found.status, found.estimate.value) == ("biased", pytest.approx(0.4))


def test_drift_sees_a_judge_that_has_become_a_coin(compare, tmp_path):
    judge, draw = Scripted(), random.Random(0)
    compare(judge, ["good", "poor"] * 30, ["poor", "good"] * 30)
    judge.reply = lambda _: draw.choice(["[[A]]", "[[B]]"])

    found = judgekit.drift(tmp_path / "run", out=tmp_path / "drift", judge=judge, concurrency=1).judges[0]

    assert found.changed
    assert found.consistency_shift.low < -0.5 < found.consistency_shift.high


def test_drift_on_too_few_prompts_is_inconclusive_and_says_how_many_would_do(compare, tmp_path):
    def gate(prompts):
        compare(prefers_good, ["good"] * prompts, ["poor"] * prompts)
        return judgekit.drift(tmp_path / "run", out=tmp_path / "drift", judge=prefers_good, fail_on_change=True).gate

    few = gate(20)
    assert few.outcome == "inconclusive"
    assert gate(20 + few.checks[0].more_prompts_needed).passed


def test_the_prompts_that_a_probe_asks_for_settle_it(tmp_path):
    def probe(prompts):
        texts = answers(f"Answer {n}." for n in range(prompts))
        return judgekit.probe(texts, judge=prefers_good, out=tmp_path, probe="identical").judges[0].probes[0].finding

    more = probe(20).more_prompts_needed
    assert (more, probe(20 + more).status) == (60, "within tolerance")
