import numpy as np
import pytest

import judgekit
from judgekit.reporting.registry import view_of
from tests.support import Scripted, vote


def world(seed=0, prompts=600, labelled=100, noise=0.1):
    """People give 0.5. The judge follows them, except that it also hands the candidate some of its losses."""
    random = np.random.default_rng(seed)
    won = random.random(prompts) < 0.5
    said = np.where(random.random(prompts) < noise, True, won)
    labels = [vote(int(n), "ba"[int(won[n])], rater="p") for n in random.choice(prompts, labelled, replace=False)]
    return [vote(n, "ba"[int(each)]) for n, each in enumerate(said)], labels


def corrected(votes, labels, **options):
    return judgekit.winrate(votes, baseline="old", human=labels, **options).models[0]


def test_the_estimate_is_the_tuned_prediction_powered_one():
    votes, labels = world(noise=0.3)
    f = np.array([row["winner"] == "a" for row in votes], float)
    y, places = np.array([row["winner"] == "a" for row in labels], float), [row["prompt_id"] for row in labels]
    slope = np.cov(y, f[places])[0, 1] / f[places].var(ddof=1)

    model = corrected(votes, labels)

    assert model.corrected_win_rate.value == pytest.approx(y.mean() + slope * (f.mean() - f[places].mean()), abs=0.004)
    assert model.corrected_win_rate.low < 0.5 < model.win_rate.low
    assert model.correction.labels_worth > 150
    assert not model.correction.not_random


@pytest.mark.parametrize("seed", range(4))
def test_a_useless_judge_never_widens_the_interval(seed):
    found = corrected(world(seed + 9)[0], world(seed)[1]).correction
    assert found.estimate.high - found.estimate.low <= found.labels_alone.high - found.labels_alone.low


def test_the_labels_asked_for_reach_the_target_width():
    more = corrected(*world(prompts=1500, noise=0.3), target_width=0.1).correction.more_labels_needed
    after = corrected(*world(prompts=1500, noise=0.3, labelled=100 + more)).corrected_win_rate

    assert after.high - after.low == pytest.approx(0.1, abs=0.012)
    assert corrected(*world(), target_width=0.01).correction.more_labels_needed is None


@pytest.mark.parametrize(
    ("chosen", "is_given"), [(lambda row: row["winner"] == "b", False), (lambda row: row["prompt_id"] < 80, True)]
)
def test_labels_chosen_by_their_verdict_give_no_rate_and_those_chosen_by_place_a_warning(chosen, is_given):
    votes, _ = world()
    result = judgekit.winrate(votes, baseline="old", human=[row | {"rater": "p"} for row in votes if chosen(row)])
    assert any("random sample" in warning for warning in result.warnings)
    assert (result.models[0].corrected_win_rate is not None) == is_given


def test_too_few_labels_give_null_and_a_gate_on_it_does_not_pass():
    result = judgekit.winrate(world()[0], baseline="old", human=world()[1][:5], fail_under=0.1, gate_on="corrected")
    assert (result.models[0].corrected_win_rate, result.gate.outcome) == (None, "inconclusive")


@pytest.mark.parametrize(("rule", "expected"), [("vote", 1), ("mean", 2 / 3)])
def test_a_jury_combines_its_judges_and_shows_each(compare, rule, expected):
    contrary = Scripted(
        lambda messages: "[[A]]" if "good" in messages[0]["content"].split("<response-B")[1] else "[[B]]"
    )
    judges = [
        {"model": judge, "name": name} for name, judge in zip("xyz", (Scripted(), Scripted(), contrary), strict=True)
    ]

    result = compare(judges, jury=rule)

    assert result.models[0].win_rate.value == pytest.approx(expected)
    assert [juror.models[0].win_rate.value for juror in result.jurors] == [1, 1, 0]
    assert result.counts.requested == 2


def test_a_jury_that_lost_a_judge_gives_no_verdict():
    votes = [
        vote(n, winner, rater=rater) for n in range(3) for rater, winner in (("x", "a"), ("y", "a" if n else None))
    ]
    assert judgekit.winrate(votes, baseline="old", jury="vote").counts.failed == 1


def test_turns_that_share_a_verdict_are_worth_no_more_than_their_prompt():
    votes, labels = world(labelled=30, noise=0.04)
    one, five = (
        corrected(*([row | {"turn": turn + 1} for row in side for turn in range(turns)] for side in (votes, labels)))
        for turns in (1, 5)
    )
    assert five.corrected_win_rate.se == pytest.approx(one.corrected_win_rate.se)


def test_a_gate_does_not_pass_on_labels_that_look_chosen():
    votes, _ = world()
    labels = [row | {"rater": "p"} for row in votes[:80]]
    gate = judgekit.winrate(votes, baseline="old", human=labels, fail_under=0.1, gate_on="corrected").gate
    assert gate.outcome == "inconclusive"


def test_what_a_jury_skips_is_warned_of_and_holds_the_gate():
    votes = [vote(n, "ab"[n >= 40], rater="x") for n in range(100)] + [vote(n, "a", rater="y") for n in range(40)]
    result = judgekit.winrate(votes, baseline="old", jury="vote", fail_under=0.5, gate_on="raw")

    assert (result.counts.skipped, result.gate.outcome) == (60, "inconclusive")
    assert "60 of 100 comparisons are skipped" in result.warnings[0]


def test_people_do_not_sit_on_a_jury_of_judges():
    votes = [vote(n, "a", rater=rater) for n in range(5) for rater in "xy"] + [
        vote(0, "b", rater="expert", rater_kind="human")
    ]
    result = judgekit.winrate(votes, baseline="old", jury="mean")
    assert (result.models[0].wins, len(result.jurors), "left out of the jury" in result.warnings[0]) == (5, 2, True)


@pytest.mark.parametrize("rule", [None, "mean"])
def test_a_jurys_run_is_read_by_its_own_rule(compare, tmp_path, rule):
    judges = [{"model": Scripted(), "name": "x"}, {"model": Scripted(), "name": "y"}, Scripted("[[C]]")]
    ran, run = compare(judges, ["good", "good", "poor"], ["poor", "poor", "good"], jury=rule), tmp_path / "run"
    labels = [vote(n, "a", ran.models[0].model, ran.baseline) for n in range(3)]

    assert judgekit.winrate(run).models == ran.models
    assert judgekit.power(run).plans[0].size == 3
    for result in (judgekit.audit(run), judgekit.calibrate(run, human=labels)):
        assert ran.rater in [judge.rater for judge in result.judges]


def test_the_headline_for_many_models_gives_the_corrected_rates():
    votes, labels = ([row | {"model_a": name} for row in side for name in "wxyz"] for side in world(noise=0.3))
    headline = view_of(judgekit.winrate(votes, human=labels)).findings()[0].text
    assert "4 beat old" in headline
    assert "Corrected by people's labels: Of 4 models, 0 beat old" in headline
