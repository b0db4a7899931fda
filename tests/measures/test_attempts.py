from itertools import combinations

import numpy as np
import pytest

import judgekit
from judgekit.measures.attempts import mean_cost, pass_all, pass_at


def attempts(model, tasks, **fields):
    return [
        {"task_id": task, "model": model, "attempt": n, "passed": bool(won), **fields}
        for task, own in enumerate(tasks)
        for n, won in enumerate(own)
    ]


@pytest.mark.parametrize("n", range(1, 8))
def test_both_rates_match_enumeration_over_all_subsets(n):
    for won in range(n + 1):
        for k in range(1, n + 1):
            subsets = list(combinations([attempt < won for attempt in range(n)], k))
            assert pass_at(n, won, k) == pytest.approx(np.mean([any(subset) for subset in subsets]))
            assert pass_all(n, won, k) == pytest.approx(np.mean([all(subset) for subset in subsets]))


def test_the_interval_is_over_tasks():
    model = judgekit.scores(attempts("m", [[1, 0, 0, 0], [1, 1, 1, 0], [0] * 4]), pass_at=2).models[0]
    assert (model.pass_at.value, model.pass_all.value, model.pass_at.n) == (0.5, pytest.approx(1 / 6), 3)


def test_intervals_cover_the_true_rates_and_cost():
    random, covered = np.random.default_rng(0), []
    for _ in range(150):
        won = random.random((40, 4)) < random.random((40, 1))  # a uniform chance gives pass@2 = 2/3, and both = 1/3
        rows = [row | {"cost": random.exponential(2)} for row in attempts("m", won)]
        model = judgekit.scores(rows, pass_at=2).models[0]
        truths = (model.pass_at, 2 / 3), (model.pass_all, 1 / 3), (model.cost_per_success, 4)
        covered.append([found.low <= truth <= found.high for found, truth in truths])
    assert (np.mean(covered, axis=0) > 0.9).all()


def test_the_interval_of_a_skewed_cost_covers_its_mean():
    costs = map(mean_cost, np.random.default_rng(0).lognormal(size=(1000, 50)))
    assert np.mean([cost.low <= np.exp(0.5) <= cost.high for cost in costs]) > 0.93


def test_unnumbered_attempts_are_counted_and_an_unscored_one_still_costs():
    rows = [{"task_id": n, "passed": won, "cost": 4 if won is None else 1} for n in range(3) for won in (1, 0, None)]
    model = judgekit.scores(rows, pass_at=2, max_failed=1).models[0]
    assert (model.pass_at.value, model.cost_per_task.value) == (1, 2)


def test_tasks_with_too_few_attempts_give_no_rate():
    result = judgekit.scores(attempts("m", [[1], [0, 0, 1], [0, 0, 0]]), pass_at=2)
    assert result.models[0].pass_at is None
    assert "1 task had fewer than 2 attempts" in " ".join(result.warnings)


def test_scaffolds_are_systems_and_the_beaten_are_named():
    def system(scaffold, wins, cost):
        return attempts("m", [[n < wins] for n in range(40)], scaffold=scaffold, cost=cost)

    rows = system("lean", 30, 0.1) + system("heavy", 10, 0.5) + system("close", 29, 0.2) + system("best", 36, 1)
    found = {model.model: model for model in judgekit.scores(rows + system("unpriced", 5, None)).models}
    assert {name: model.beaten_by for name, model in found.items() if model.beaten_by} == {
        "m + heavy": ["m + lean", "m + close"],
        "m + close": ["m + lean"],
    }
    assert (found["m + close"].clearly_beaten_by, len(found["m + heavy"].clearly_beaten_by)) == ([], 2)
    assert found["m + heavy"].cost_per_success.value == pytest.approx(2)
    assert found["m + heavy"].cost_per_task.value == pytest.approx(0.5)
    assert found["m + unpriced"].cost_per_task is None


def test_tasks_that_doing_nothing_passes_are_flagged_and_it_is_not_gated():
    rows = attempts("m", [[1]] * 30) + attempts("idle", [[n == 7] for n in range(30)])
    result = judgekit.scores(rows, do_nothing="idle", fail_under=0.8)
    assert (result.passed_by_nothing, result.gate.passed) == (["7"], True)
