"""A job of several steps reports every gate."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import judgekit
from tests.support import all_rounder, answers, cli, write_jsonl

PASSES = {"command": "scores", "grades": ["good.jsonl"], "fail_under": 0.5}
FAILS = {"command": "scores", "grades": ["poor.jsonl"], "fail_under": 0.5}


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, scores in (("good", [1] * 30), ("poor", [0] * 30), ("holed", [1] * 15 + [None] * 15)):
        rows = [{"prompt_id": n, "model": name, "score": score} for n, score in enumerate(scores)]
        write_jsonl(
            Path(f"{name}.jsonl"), [row if row["score"] is not None else row | {"failure": "refusal"} for row in rows]
        )
    write_jsonl(Path("answers.jsonl"), answers(f"good {n}" for n in range(30)))


@pytest.fixture
def paid(server):
    server.script = lambda body: all_rounder(body["messages"])
    return {"command": "grade", "responses": ["answers.jsonl"], "judge": server.judge(), "fail_under": 5, "out": "run"}


def job(*steps, **shared):
    Path("job.yaml").write_text(json.dumps({"junit": "junit.xml", "markdown": "summary.md", **shared, "steps": steps}))
    return "job.yaml"


def suites(path="junit.xml"):
    return [
        tuple(int(suite.get(name)) for name in ("failures", "errors", "skipped"))
        for suite in ElementTree.parse(path).getroot()
    ]


def test_gates_that_all_pass_are_all_reported():
    result = judgekit.run(job(PASSES, PASSES))
    judgekit.assert_passes(result)
    assert [check.step for check in result.gate.checks] == [1, 2]
    assert str(result).startswith("Gate passed: 2 of 2 gates passed.")
    assert suites() == [(0, 0, 0)] * 2


@pytest.mark.parametrize("steps", [(FAILS, PASSES), (PASSES, FAILS)])
def test_one_failed_gate_fails_the_job_wherever_it_stands(steps):
    ran = cli("run", job(*steps))
    assert ran.code == 1
    for text in (ran.out, Path("summary.md").read_text(encoding="utf-8")):
        assert all(part in text for part in ("Step 1", "Step 2", "1 of 2 gates passed"))
    assert sorted(suites()) == [(0, 0, 0), (1, 0, 0)]
    with pytest.raises(AssertionError, match="regressed"):
        judgekit.assert_passes(judgekit.run("job.yaml"))
    steps = cli("run", "job.yaml", "--json").json["steps"]
    assert sorted(step["models"][0]["model"] for step in steps) == ["good", "poor"]


def test_after_a_failed_gate_nothing_is_spent_and_stale_results_are_not_gated(paid, server):
    on_its_run = {"command": "scores", "grades": ["run"], "fail_under": 5}
    assert judgekit.run(job(paid, on_its_run)).gate.passed
    server.bodies.clear()

    stored = judgekit.run(job(FAILS, paid, on_its_run))
    assert [step.gate.passed for step in stored.steps] == [False, True, True]

    write_jsonl(Path("answers.jsonl"), answers(f"poor {n}" for n in range(30)))
    result = judgekit.run(job(FAILS, paid, on_its_run, PASSES))
    assert not server.bodies
    assert [bool(step.not_run) for step in result.steps] == [False, True, True, False]
    assert "Step 2 (grade, run) was not run" in str(result)
    assert suites() == [(1, 0, 0), (0, 0, 1), (0, 0, 1), (0, 0, 0)]


@pytest.mark.parametrize(("price", "calls"), [({}, 30), ({"price": "1,1"}, 0)])
def test_a_python_judge_is_held_back_only_if_it_has_a_price(paid, price, calls):
    result = judgekit.run(job(FAILS, paid | {"judge": "python:tests.support:all_rounder"} | price))
    assert sum(use.calls for use in result.usage) == calls


def test_the_exit_code_is_the_worst_one():
    assert cli("run", job(FAILS, PASSES | {"grades": ["holed.jsonl"]}, PASSES)).code == 3
    assert [errors for _, errors, _ in suites()] == [0, 1, 0]


def test_bad_input_in_a_later_step_leaves_the_earlier_gates_in_view_and_no_pass():
    ran = cli("run", job(PASSES, PASSES | {"grades": ["absent.jsonl"]}, PASSES))
    assert ran.code == 2
    assert ran.out.startswith("The job did not finish")
    assert "Step 1 (scores): Gate passed" in ran.out
    assert suites() == [(0, 0, 0), (0, 1, 0), (0, 0, 1)]


def test_steps_with_files_of_their_own_keep_them_apart():
    cli("run", job(FAILS | {"junit": "first.xml"}, PASSES))
    assert (suites("first.xml"), suites()) == ([(1, 0, 0)], [(0, 0, 0)])


def test_rules_beside_the_steps_add_to_each_steps_own():
    result = judgekit.run(job(PASSES | {"gate": [{"fail_under": 0.6}]}, PASSES, gate=[{"fail_under": 0.99}]))
    assert [check.threshold for check in result.gate.checks] == [0.5, 0.99, 0.6, 0.5, 0.99]
    assert not result.gate.passed


@pytest.mark.parametrize("shared", [{"gate": []}, {"fail_under": 0.99}])
def test_a_safeguard_that_would_check_nothing_is_refused(shared):
    assert cli("run", job(PASSES, PASSES, **shared)).code == 2


def test_a_dry_run_left_in_one_step_leaves_no_pass_for_ci(paid):
    assert "(scores) was not run" in cli("run", job(PASSES, paid | {"dry_run": True}, FAILS)).out
    assert suites() == [(0, 1, 0)]
