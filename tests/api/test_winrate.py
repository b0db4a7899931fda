import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import judgekit
from judgekit import InputError
from tests.support import Scripted, cli, sides, vote


def panel(models=("m1", "m2", "m3"), prompts=60):
    rows = []
    for name in models:
        random = np.random.default_rng(int(name[1:]))
        for n in range(prompts):
            length = int(random.integers(100, 900))
            p_a = float(1 / (1 + np.exp(-(np.sin(n) + (length - 400 - n) / 300 + random.normal()))))
            rows.append(vote(n, None, name, p_a=p_a, length_a=length, length_b=400 + n, category="xy"[n % 2]))
    return rows


@pytest.mark.parametrize(("combine", "expected"), [(None, 0.75), ("agree", 0.75), ("mean", 0.875), ("none", 0.875)])
def test_how_the_orders_combine(combine, expected):
    votes = [vote(1, "a"), vote(1, "b", "old", "new"), vote(2, "a"), vote(2, "tie", "old", "new")]
    assert judgekit.winrate(votes, baseline="old", combine=combine).models[0].win_rate.value == expected


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "b", "tie", None]), st.sampled_from(["a", "b", "tie"]), st.integers(0, 99)),
        min_size=2,
        max_size=12,
    )
)
def test_swapping_the_roles_gives_the_complement_and_the_counts_add_up(games):
    votes = [vote(n, first, length_a=size, length_b=50) for n, (first, _, size) in enumerate(games)]
    votes += [vote(n, second, "old", "new", length_a=50, length_b=size) for n, (_, second, size) in enumerate(games)]

    ours, theirs = (judgekit.winrate(votes, baseline=name).models[0] for name in ("old", "new"))

    assert (ours.counts.requested, ours.counts.failed) == (len(games), sum(first is None for first, _, _ in games))
    for mine, other in ((ours.win_rate, theirs.win_rate), (ours.lc_win_rate, theirs.lc_win_rate)):
        assert (mine is None) == (other is None) == (ours.counts.scored < 2)
        assert mine is None or (mine.value, mine.low) == pytest.approx((1 - other.value, 1 - other.high), abs=1e-5)


def test_a_model_against_itself_gives_a_half():
    votes = [vote(n, "a", "m", "m", length_a=9 + n, length_b=9 + n) for n in range(5)] * 2
    model = judgekit.winrate(votes, baseline="m").models[0]
    assert (model.win_rate.value, model.lc_win_rate.value, model.counts.scored) == (0.5, 0.5, 5)


def test_without_lengths_the_controlled_rate_is_null_with_a_reason():
    result = judgekit.winrate([vote(n, "a") for n in range(5)], baseline="old")
    assert result.models[0].lc_win_rate is None
    assert "no lengths" in result.models[0].null_reasons["lc_win_rate"]


def test_versus_is_paired_on_the_prompts_that_both_have():
    votes = [vote(n, "ab"[n % 2], "x") for n in range(100)] + [vote(n, "ab"[n % 2 or n < 8], "y") for n in range(50)]
    gap = next(model for model in judgekit.winrate(votes, versus="y").models if model.model == "x").versus.difference

    assert (gap.value, gap.n) == (pytest.approx(4 / 50), 50)
    assert gap.se < 0.04


def test_categories_get_both_rates():
    model = judgekit.winrate(panel()).models[0]
    assert [part.category for part in model.categories] == ["x", "y"]
    assert np.mean([part.win_rate.value for part in model.categories]) == pytest.approx(model.win_rate.value)
    assert all(part.lc_win_rate.n == 30 for part in model.categories)


def test_with_an_anchor_adding_a_model_changes_no_other_score(tmp_path):
    def rates(votes, **options):
        return {model.model: model.lc_win_rate for model in judgekit.winrate(votes, baseline="old", **options).models}

    first = rates(panel(), save_anchor=tmp_path / "anchor.json")
    more = rates(panel(("m1", "m2", "m3", "m4", "m5")), anchor=tmp_path / "anchor.json")

    assert more["m1"].value == pytest.approx(first["m1"].value, abs=1e-6)
    assert more["m4"] == rates(panel(["m4"]), anchor=tmp_path / "anchor.json")["m4"]
    assert rates(panel(("m1", "m2", "m3", "m4", "m5")))["m1"].value != pytest.approx(first["m1"].value, abs=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: {"rater": "other"}, "another judge"),
        (lambda row: {"model_b": "older"}, "another baseline"),
        (lambda row: {"prompt_id": row["prompt_id"] + 1000}, "other prompts"),
        (lambda row: {"length_b": row["length_b"] + 1}, "baseline answers"),
    ],
)
def test_an_anchor_from_anything_else_is_refused(tmp_path, change, message):
    judgekit.winrate(panel(), save_anchor=tmp_path / "anchor.json")
    with pytest.raises(InputError, match=message):
        judgekit.winrate([row | change(row) for row in panel()], anchor=tmp_path / "anchor.json")


def test_several_judges_are_not_pooled_silently():
    votes = [vote(n, winner, rater=rater) for n in range(3) for rater, winner in (("j#1", "a"), ("k#2", "b"))]
    with pytest.raises(InputError, match="--rater"):
        judgekit.winrate(votes, baseline="old")
    assert judgekit.winrate(votes, baseline="old", rater="k").models[0].losses == 3


def test_a_run_folder_gives_the_runs_figures_without_its_store(compare, tmp_path):
    ran = compare(Scripted(), ["good", "poor", "good one"], ["poor", "poor", "x", "y"], allow_missing=True)
    (tmp_path / "run/store.sqlite").unlink()
    again = judgekit.winrate(tmp_path / "run")
    assert (again.models, again.counts, again.position) == (ran.models, ran.counts, ran.position)


def test_wb_reward_applies_the_margin_to_slight_wins_of_either_side_and_mixes_baselines():
    games = [("a", True, 900), ("a", False, 601), ("a", False, 600), ("b", False, 0), ("b", False, 900)]
    votes = [
        vote(n, winner, strong=strong, length_a=size, length_b=501 if size == 0 else 100)
        for n, (winner, strong, size) in enumerate(games)
    ]
    votes += [vote(n, "b", b="best", strong=True, length_a=1, length_b=1) for n in range(2)]

    def reward(**options):
        return judgekit.winrate(votes, score="wb-reward", **options).models[0].wb_reward.value

    assert reward(baseline="old") == pytest.approx((1 + 0.5 + 0.5 - 0.5 - 0.5) / 5)
    assert reward(baseline="old", length_margin=500) == pytest.approx((1 + 0 + 0.5 + 0 - 0.5) / 5)
    assert reward(baseline=["old", "best"]) == pytest.approx((0.2 - 1) / 2)


def test_arena_hard_weighs_a_strong_win_and_a_slight_loss_at_three_quarters():
    votes = [row for n in range(2) for row in (vote(n, "a", strong=True), vote(n, "a", "old", "new"))]
    model = judgekit.winrate(votes, baseline="old", score="arena-hard").models[0]
    assert (model.arena_hard_score.value, model.arena_hard_score.n, model.win_rate.value) == (0.75, 2, 0.5)


def test_alpacaeval_raw_rates_equal_the_published_ones(reference_data):
    published = dict(pl.read_csv(reference_data / "alpacaeval/published.csv").select("model", "win_rate").rows())
    result = cli(
        "winrate", reference_data / "alpacaeval/votes.csv.gz", "--baseline", "gpt4_1106_preview", "--json"
    ).json

    assert {model["model"]: 100 * model["win_rate"]["value"] for model in result["models"]} == pytest.approx(
        published, abs=1e-6
    )
    assert any("gpt4_gamed" in warning and "cut short" in warning for warning in result["warnings"])
    assert {model["model"] for model in result["models"] if model["near_constant"]} == {"NullModel", "gpt4_gamed"}

    annotated = judgekit.winrate(
        reference_data / "alpacaeval/annotations_claude-2.json.gz", baseline="gpt4_1106_preview"
    )
    assert 100 * annotated.models[0].win_rate.value == pytest.approx(published["claude-2"])
    assert annotated.position.consistency is None


@pytest.mark.parametrize(
    ("model", "wins", "reward", "score", "unparsed", "errors"),
    [
        ("gpt-4o", 80.6, 56.4, 89.15, 0, 7),
        ("aria", 68.0, 28.8, 74.10, 6, 0),
        ("claude-3-opus-20240229", 53.0, 13.5, 62.03, 0, 7),
        ("claude-3-haiku-20240307", 30.6, -16.5, 37.83, 0, 8),
        ("llava-1.5-7b-hf", 18.0, -47.8, 15.50, 20, 0),
    ],
)
def test_wildvision_figures_are_rebuilt_from_our_counts(reference_data, model, wins, reward, score, unparsed, errors):
    """The source scores failed calls as ties, and unparsed replies as a reward of zero. Ours leaves both out.

    Five more of its ties mention an error, but go on to state a verdict, so they count.
    """
    file = reference_data / f"wildvision/model_judgements/{model}.jsonl.gz"
    result = judgekit.winrate(file, baseline="claude-3-sonnet-20240229", score=["wb-reward", "arena-hard"])
    ours = result.models[0]
    weight = ours.counts.scored + 2 * (ours.strong_wins + ours.strong_losses)

    assert result.counts.failed == unparsed + errors
    assert ours.wins / 5 == pytest.approx(wins)
    assert ours.wb_reward.value * ours.counts.scored / 5 == pytest.approx(reward)
    assert 100 * (ours.arena_hard_score.value * weight + errors / 2) / (weight + errors) == pytest.approx(
        score, abs=0.006
    )


def test_ja_vicuna_win_rates(reference_data):
    result = judgekit.winrate(sorted((reference_data / "ja-vicuna").glob("*.gz")))

    records = [(56, 12, 12), (37, 34, 9), (22, 48, 10), (11, 60, 9), (8, 66, 6), (7, 65, 8)]
    assert sorted(((m.wins, m.losses, m.ties) for m in result.models), reverse=True) == records
    assert sorted(m.win_rate.value for m in result.models) == pytest.approx(
        [0.1375, 0.1375, 0.19375, 0.3375, 0.51875, 0.775]
    )
    assert (result.position.consistent, result.position.always_first, result.position.always_second) == (432, 4, 23)


def test_saving_an_anchor_replaces_only_an_anchor(tmp_path, compare):
    (tmp_path / "mine.json").write_text("[1]")
    judge = Scripted()
    for _ in range(2):
        judgekit.winrate(panel(), save_anchor=tmp_path / "anchor.json")
    with pytest.raises(InputError, match="not an anchor"):
        judgekit.winrate(panel(), save_anchor=tmp_path / "mine.json")
    with pytest.raises(InputError, match="not an anchor"):
        compare(judge, save_anchor=tmp_path / "mine.json")
    assert ((tmp_path / "mine.json").read_text(), judge.seen) == ("[1]", [])


def test_names_that_differ_only_in_case_are_pointed_out():
    assert "New and new" in judgekit.winrate([vote(n, "a", ("new", "New")[n % 2]) for n in range(6)]).warnings[0]


def test_alpacaevals_baseline_is_its_first_generator():
    row = {"output_1": "p", "output_2": "q", "generator_1": "old", "generator_2": "new", "preference": 2}
    assert judgekit.winrate([row | {"instruction": f"Q{n}"} for n in range(3)]).baseline == "old"


def test_a_run_is_read_by_its_own_rule_for_the_two_orders(compare):
    def half_sure(messages):
        return "[[A]]" if "good" in sides(messages)[0] else "[[C]]"

    result = compare(half_sure, combine="mean")
    assert result.models[0].win_rate.value == judgekit.winrate(result.out).models[0].win_rate.value == 0.75
    assert judgekit.winrate(result.out, combine="agree").models[0].win_rate.value == 0.5
