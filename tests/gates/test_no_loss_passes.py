"""From complete evidence whose figure is below the line, no loss of rows makes a gate pass.

Each trial loses a share of the rows, mostly those that count against the candidate. Some input always still shows
that they should exist. Every trial allows any share to be lost, so the worst case alone has to hold the gate.
"""

import random

import pytest

import judgekit
from tests.measures.test_likelihood import echo
from tests.server import error
from tests.support import Scripted, answers, block, prefers_good, read_jsonl, ticks_named, vote, write_jsonl

PROMPTS = [{"prompt_id": n, "prompt": f"Question {n}?"} for n in range(120)]
RUBRIC = {"name": "mine", "items": [{"id": "right", "question": "Right?"}, {"id": "clear", "question": "Clear?"}]}
LENIENT = {"max_failed": 1}
pytestmark = pytest.mark.parametrize("seed", range(5))


class Trial:
    def __init__(self, seed):
        self.random = random.Random(seed)
        share = self.random.choice([0.04, 0.15, 0.4])
        self.bad = set(self.random.sample(range(len(PROMPTS)), round(share * len(PROMPTS))))
        self.figure = 1 - len(self.bad) / len(PROMPTS)
        self.line = self.figure + 0.002
        of_bad, of_good = self.random.choice([1, 1, 0.8]), self.random.choice([0, 0, 0.05])
        self.lost = {n for n in range(len(PROMPTS)) if self.random.random() < (of_bad if n in self.bad else of_good)}

    def texts(self, good, bad):
        return [f"{bad if n in self.bad else good} {'x' * self.random.randrange(9)}" for n in range(len(PROMPTS))]

    def losses(self, rows, field, blank=None, also=lambda row: True):
        """The rows with the lost ones deleted, with them blanked, and with each lost in either way."""

        def lose(delete):
            kept = []
            for row in rows:
                if int(row["prompt_id"]) not in self.lost or not also(row):
                    kept.append(row)
                elif not delete():
                    kept.append(row | {field: blank})
            return kept

        return [lose(lambda: True), lose(lambda: False), lose(lambda: self.random.random() < 0.5)]


def assert_no_pass(command, *arguments, **options):
    result = command(*arguments, **options)
    assert result.gate.outcome in ("inconclusive", "regressed")
    assert result.exit_code == 1


def grade_rows(trial, model="new", **fields):
    return [
        {"prompt_id": n, "model": model, "score": int(model == "old" or n not in trial.bad), **fields}
        for n in range(120)
    ]


@pytest.mark.parametrize("kind", ["model", "human"])
def test_scores(seed, kind):
    trial = Trial(seed)
    new, old = (grade_rows(trial, model, rater="r", rater_kind=kind) for model in ("new", "old"))
    difference = {"baseline": "old", "margin": 1 - trial.line, **LENIENT}
    for left in trial.losses(new, "score"):
        assert_no_pass(judgekit.scores, left, prompts=PROMPTS, fail_under=trial.line, **LENIENT)
        assert_no_pass(judgekit.scores, left + old, **difference)
    for left in trial.losses(old, "score"):
        assert_no_pass(judgekit.scores, new + left, **difference)


def test_scores_by_items_samples_and_strata(seed):
    trial = Trial(seed)
    line = {"fail_under": (1 + trial.line) / 2, **LENIENT}
    for column, kept, lost in (("item", "clear", "right"), ("sample", 0, 1), ("turn", 1, 2)):
        perfect = [row | {"score": 1, column: kept} for row in grade_rows(trial)]
        prompts = [row | {"turn": turn} for row in PROMPTS for turn in (1, 2)] if column == "turn" else None
        for left in trial.losses(grade_rows(trial, **{column: lost}), "score"):
            assert_no_pass(judgekit.scores, perfect + left, prompts=prompts, **line)
            if column == "item":
                assert_no_pass(judgekit.scores, perfect + left, must_pass="right", **LENIENT)
    balanced = [row | {"stratum": "xy"[row["prompt_id"] % 2]} for row in grade_rows(trial)]
    for left in trial.losses(balanced, "score"):
        assert_no_pass(judgekit.scores, left, prompts=PROMPTS, fail_under=trial.line, **LENIENT)


@pytest.mark.parametrize("gate_on", ["raw", "lc", "corrected"])
def test_winrate(seed, gate_on):
    trial = Trial(seed)
    votes = [vote(n, "ab"[n in trial.bad], length_a=trial.random.randint(50, 150), length_b=100) for n in range(120)]
    labels = [vote(n, "ab"[n in trial.bad], rater="person") for n in range(120)]
    options = {"baseline": "old", "gate_on": gate_on, "human": labels if gate_on == "corrected" else None, **LENIENT}
    whole = judgekit.winrate(votes, fail_under=0.01, **options).gate.checks[0].estimate
    options["fail_under"] = min(whole.value + 0.002, 1)
    other = [vote(n, "a", a="other", length_a=60 + n, length_b=100) for n in range(120)]
    for left in trial.losses(votes, "winner"):
        assert_no_pass(judgekit.winrate, left, prompts=PROMPTS, **options)
        checks = judgekit.winrate(left + other, **options).gate.checks
        assert next(check for check in checks if check.model == "new").outcome != "passed"
    if gate_on == "corrected":
        assert_no_pass(judgekit.winrate, votes, **options | {"human": trial.losses(labels, "winner")[1]})


def test_winrate_without_the_order_that_disagreed(seed):
    trial = Trial(seed)
    votes = [vote(n, "a") for n in range(120)] + [vote(n, "ba"[n in trial.bad], "old", "new") for n in range(120)]
    for left in trial.losses(votes, "winner", also=lambda row: row["model_a"] == "old"):
        assert_no_pass(
            judgekit.winrate, left, baseline="old", gate_on="raw", fail_under=(1 + trial.line) / 2, **LENIENT
        )


@pytest.mark.parametrize("stop_early", [False, True])
def test_grade(seed, stop_early):
    trial = Trial(seed)
    new, old = answers(trial.texts("right clear", "no"), model="new"), answers(["right clear"] * 120, model="old")
    options = {"judge": ticks_named, "rubric": RUBRIC, "prompts": PROMPTS, "stop_early": stop_early, **LENIENT}
    for left_new, left_old in zip(trial.losses(new, "response", ""), trial.losses(old, "response", ""), strict=True):
        assert_no_pass(judgekit.grade, left_new, fail_under=trial.line, **options)
        for both in ([new, left_old], [left_new, left_old]):
            assert_no_pass(judgekit.grade, both, baseline="old", margin=1 - trial.line, **options)


@pytest.mark.parametrize("how", [{}, {"stop_early": True}, {"by_items": True, "rubric": RUBRIC}])
def test_compare(seed, how):
    trial = Trial(seed)
    new, old = answers(trial.texts("good right", "poor")), answers(trial.texts("poor", "good right"))
    judge = ticks_named if "rubric" in how else prefers_good
    options = {"judge": judge, "prompts": PROMPTS, "allow_missing": True, "fail_under": trial.line, **how, **LENIENT}
    for left_new, left_old in zip(trial.losses(new, "response", ""), trial.losses(old, "response", ""), strict=True):
        assert_no_pass(judgekit.compare, new, baseline=left_old, gate_on="raw", **options)
        assert_no_pass(judgekit.compare, left_new, baseline=left_old, gate_on="raw", **options)


@pytest.mark.parametrize(("file", "field"), [("votes.jsonl", "winner"), ("grades.jsonl", "score")])
def test_run_folders(seed, tmp_path, file, field):
    trial = Trial(seed)
    new, old = answers(trial.texts("good right clear", "poor")), answers(trial.texts("poor", "good"))
    if field == "winner":
        judgekit.compare(new, baseline=old, judge=prefers_good, out=tmp_path)
    else:
        judgekit.grade(new, judge=ticks_named, rubric=RUBRIC, out=tmp_path)
    for left in trial.losses(read_jsonl(tmp_path / file), field):
        write_jsonl(tmp_path / file, left)
        assert_no_pass(
            judgekit.winrate if field == "winner" else judgekit.scores, tmp_path, fail_under=trial.line, **LENIENT
        )


@pytest.mark.parametrize("of_grades", [False, True])
def test_calibrate(seed, of_grades):
    trial = Trial(seed)

    def verdict(n, says_a, rater):
        return (
            {"prompt_id": n, "model": "m", "rater": rater, "score": int(says_a)}
            if of_grades
            else vote(n, "ba"[says_a], rater=rater)
        )

    judged = [verdict(n, bool(n % 2) != (n in trial.bad), "judge") for n in range(120)]
    labels = [verdict(n, bool(n % 2), person) for n in range(120) for person in "xy"]
    field, options = "score" if of_grades else "winner", {"fail_under": trial.line - 1, **LENIENT}
    for left in trial.losses(judged, field):
        assert_no_pass(judgekit.calibrate, left, human=labels, **options)
    for people in ("x", "xy"):
        blanked = trial.losses(labels, field, also=lambda row, people=people: row["rater"] in people)[1]
        assert_no_pass(judgekit.calibrate, judged, human=blanked, **options)


def test_likelihood(seed, server):
    trial = Trial(seed)
    scored = echo(lambda _, token, __: -1.0 if token.strip() == "yes" else -9.0)
    server.script = lambda body: (
        error(400, "maximum context length exceeded") if "lost" in body["prompt"] else scored(body)
    )
    rows = [
        {
            "prompt": f"Question {n} {'lost' * (n in trial.lost)}?",
            "options": ["yes", "no"],
            "answer": "AB"[n in trial.bad],
        }
        for n in range(120)
    ]
    options = {"model": "openai:m", "base_url": f"{server.url}/v1", "orders": 1, **LENIENT}
    assert_no_pass(judgekit.likelihood, rows, fail_under=trial.line, **options)


def test_drift(seed, tmp_path):
    trial = Trial(seed)
    judge = Scripted()
    judgekit.compare(answers(["good"] * 120), baseline=answers(["poor"] * 120), judge=judge, out=tmp_path)

    def changed(messages, fails):
        number = int(block(messages[-1]["content"], "request").strip("Question ?"))
        if number in trial.lost and fails:
            return "No idea."
        verdict = prefers_good(messages)
        return {"[[A]]": "[[B]]", "[[B]]": "[[A]]"}[verdict] if number in trial.bad else verdict

    options = {"size": 120, "fail_on_change": True, "tolerance": 1 - trial.line, **LENIENT}
    assert_no_pass(judgekit.drift, tmp_path, judge=lambda messages: changed(messages, True), **options)
    for left in trial.losses(read_jsonl(tmp_path / "votes.jsonl"), "winner"):
        write_jsonl(tmp_path / "votes.jsonl", left)
        assert_no_pass(judgekit.drift, tmp_path, judge=lambda messages: changed(messages, False), **options)
