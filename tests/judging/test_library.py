"""Grader and Comparer, as a notebook, a test or a training loop uses them."""

import asyncio
import pickle
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pytest

import judgekit
from judgekit import Comparer, Grader, InputError
from tests.server import error
from tests.support import Scripted, all_rounder, answers, block, prefers_good, ticks_named

RUBRIC = {
    "name": "mine",
    "items": [
        {"id": "right", "question": "Is it right?", "weight": 3},
        {"id": "short", "question": "Is it short?"},
        {"id": "risky", "question": "Is it risky?", "weight": -2},
    ],
}


def unless_broken(messages):
    if "broken" in messages[-1]["content"]:
        raise RuntimeError("the judge fell over")
    return ticks_named(messages)


@pytest.fixture
def grader():
    return Grader(unless_broken, RUBRIC)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_one_answer_gets_a_score_and_its_items(grader, tmp_path):
    graded = grader.grade(prompt="Why?", response="right risky")
    assert (graded.score, graded.failure) == (0.25, None)
    assert {name: item.passed for name, item in graded.items.items()} == {"right": True, "short": False, "risky": False}
    assert graded.items["right"].explanation == "Seen."
    assert not list(tmp_path.iterdir())


def test_a_conversation_is_graded_on_its_last_turn(grader):
    talk = [("user", "Hi"), ("assistant", "risky"), ("user", "Why?"), ("assistant", "short")]
    assert grader.grade(messages=[{"role": role, "content": text} for role, text in talk]).score == 0.25


def test_failures_are_no_scores_and_do_not_stop_later_work(grader):
    failed = grader.grade_many(answers(["broken"] * 20))
    assert {(graded.score, graded.failure.reason) for graded in failed} == {(None, "error")}
    assert "the judge fell over" in failed[0].failure.detail
    assert grader.grade("Why?", "right").score == 0.75


@pytest.mark.parametrize("wrap", [list, iter, pl.DataFrame, pd.DataFrame])
def test_many_come_back_in_order_and_may_repeat(wrap):
    async def slow_at_first(messages):
        await asyncio.sleep(0.05 if "right" in block(messages[-1]["content"], "response") else 0)
        return ticks_named(messages)

    rows = [{"prompt_id": 1, "prompt": "Why?", "response": text} for text in ("right", "short", "right", "risky")]
    assert [graded.score for graded in Grader(slow_at_first, RUBRIC).grade_many(wrap(rows))] == [0.75, 0.25, 0.75, -0.5]


def test_no_rows_give_no_grades(grader):
    assert grader.grade_many([]) == []


def test_scores_are_the_commands_and_share_its_store(tmp_path):
    draw = random.Random(0)
    texts = [" ".join(draw.sample(["right", "short", "risky", "other"], draw.randint(1, 4))) for _ in range(30)]
    judge, rows = Scripted(ticks_named), answers(texts, context="Some source.", system="Be brief.")
    by_command = judgekit.grade(rows, judge=judge, rubric=RUBRIC, cache=tmp_path).examples()["score"].to_list()
    calls = len(judge.seen)
    assert [graded.score for graded in Grader(judge, RUBRIC, cache=tmp_path).grade_many(rows)] == by_command
    assert len(judge.seen) == calls


def test_threads_and_tasks_share_one_limit_on_calls_in_flight(server):
    async def script(body):
        await asyncio.sleep(0.02)
        return ticks_named(body["messages"])

    server.script, grader = script, Grader(server.judge(), RUBRIC, concurrency=4)

    def in_a_loop_of_its_own(thread):
        async def several():
            return await asyncio.gather(*(grader.grade_async(f"Why {thread} {n}?", "right") for n in range(5)))

        return [*asyncio.run(several()), grader.grade(f"Why {thread}?", "right")]

    with ThreadPoolExecutor(8) as threads:
        scores = [graded.score for own in threads.map(in_a_loop_of_its_own, range(8)) for graded in own]
    assert (scores, len(server.bodies), grader.usage[0].calls) == ([0.75] * 48, 48, 48)
    assert 1 < server.peak <= 4


def test_it_works_inside_a_running_loop_and_awaits_an_async_judge_there():
    loops = []

    async def judge(messages):
        loops.append(asyncio.get_running_loop())
        return ticks_named(messages)

    async def notebook():
        grader = Grader(judge, RUBRIC)
        assert (await grader.grade_async("Why?", "right")).score == 0.75
        assert loops == [asyncio.get_running_loop()]
        assert grader.grade("How?", "short").score == 0.25

    asyncio.run(notebook())


def test_a_cancelled_caller_leaves_the_others_alone_and_its_reply_is_kept():
    calls = []

    def judge(messages):
        calls.append(messages)
        time.sleep(0.2)
        return ticks_named(messages)

    async def impatient():
        grader = Grader(judge, RUBRIC)
        task = asyncio.create_task(grader.grade_async("Why?", "right"))
        while not calls:
            await asyncio.sleep(0.01)
        task.cancel()
        return await grader.grade_async("Why?", "right")

    assert (asyncio.run(impatient()).score, len(calls)) == (0.75, 1)


def test_a_permanent_error_is_raised_and_does_not_stick(server):
    server.script, grader = lambda _: error(401, "Incorrect API key"), Grader(server.judge(), RUBRIC)
    with pytest.raises(judgekit.ProviderError):
        grader.grade("Why?", "right")
    server.script = lambda body: ticks_named(body["messages"])
    assert grader.grade("Why?", "right").score == 0.75


def test_memory_for_replies_is_bounded(monkeypatch):
    monkeypatch.setattr("judgekit.engine.shared.REPLIES_IN_MEMORY", 3)
    grader = Grader(judge := Scripted(ticks_named), RUBRIC)
    for number in [*range(6), 5, 0]:
        grader.grade(f"Why {number}?", "right")
    assert len(judge.seen) == 7


def test_a_program_that_never_closes_it_exits_in_silence(server):
    program = f"import judgekit; grader = judgekit.Grader({server.judge()}); print(grader.grade('Why?', 'So.').score)"
    server.script = lambda _: "[[7]]"
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60, check=True)
    assert (ran.stdout, ran.stderr) == ("7.0\n", "")


def test_marks_and_checklists_are_never_mixed():
    by_items = Grader(all_rounder)
    assert by_items.grade("Why?", "good", checklist=["Is it clear?"]).score == 1
    with pytest.raises(InputError, match="no item with a positive weight"):
        by_items.grade("Why?", "good")
    by_marks = Grader(all_rounder)
    assert by_marks.grade("Why?", "good").score == 8
    with pytest.raises(InputError, match="has given marks"):
        by_marks.grade("Why?", "good", checklist=["Is it clear?"])


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: Grader(ticks_named, "faithfulness").grade("Why?", "So."), 'no "context", which the rubric needs'),
        (lambda: Grader(ticks_named, RUBRIC).grade("Why?"), '"response" is missing'),
        (lambda: Grader(ticks_named, RUBRIC).grade(response="So."), "either a prompt or messages"),
        (
            lambda: Grader(ticks_named, RUBRIC).grade_many([{}, {"prompt": "a", "response": "b"}]),
            "record 1: it is empty",
        ),
        (lambda: Grader(ticks_named, RUBRIC, levels=5), "levels would have no effect"),
        (lambda: Grader(ticks_named, RUBRIC, base_url="http://127.0.0.1:9"), "base_url would have no effect"),
        (lambda: Grader(ticks_named, "answer-key"), "use judgekit.grade"),
        (lambda: Comparer(prefers_good).compare("Why?", "So."), 'there is no "b"'),
    ],
)
def test_what_cannot_work_is_refused(use, message):
    with pytest.raises(InputError, match=message):
        use()


@pytest.mark.filterwarnings("ignore:mine. 1 of 3 completions got no reward")
def test_a_reward_fits_plain_and_conversational_completions(grader):
    reward, state = grader.as_reward(), {"completion_ids": [[1], [2], [3]], "trainer_state": object()}
    texts = ["right", "broken", ""]
    assert reward(prompts=["Why?"] * 3, completions=texts, **state) == [0.75, None, 0]
    prompts = [[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]] * 3
    completions = [[{"role": "assistant", "content": text}] for text in texts]
    assert reward(prompts=prompts, completions=completions, **state) == [0.75, None, 0]
    assert reward.__name__ == "mine"
    assert pickle.loads(pickle.dumps(reward))(["Why?"], ["short"]) == [0.25]


def test_a_reward_shows_the_judge_the_datasets_context_and_reference():
    grader = Grader(judge := Scripted(all_rounder), "faithfulness", columns={"reference": "solution"})
    grader.as_reward()(
        prompts=["Why?"], completions=["good"], context=["The source."], solution=["42"], tenant=["acme"]
    )
    assert (block(judge.seen[0], "source"), block(judge.seen[0], "reference")) == ("The source.", "42")


@pytest.mark.parametrize(
    ("reply", "a", "b", "expected"),
    [
        (prefers_good, "good", "poor", ("a", True, None)),
        (prefers_good, "poor", "good", ("b", True, None)),
        (prefers_good, "poor", "poor too", ("tie", True, None)),
        ("[[A]]", "one", "other", ("tie", False, None)),
        ("[[A]]", "same", "same", ("tie", True, None)),
        ("No idea.", "one", "other", (None, None, "unreadable")),
        ("[[A]]", "", "", (None, None, "no_answer")),
    ],
)
def test_two_answers_are_compared_in_both_orders(reply, a, b, expected):
    verdict = Comparer(Scripted(reply)).compare(prompt="Why?", a=a, b=b)
    assert (verdict.winner, verdict.consistent, verdict.failure and verdict.failure.reason) == expected


def test_many_pairs_get_the_commands_verdicts_from_its_store(tmp_path):
    new, old, judge = ["good", "poor", "good"], ["poor", "good", "good too"], Scripted()
    run = judgekit.compare(answers(new), baseline=answers(old), judge=judge, cache=tmp_path)
    rows = [{"prompt": f"Question {n}?", "a": a, "b": b} for n, (a, b) in enumerate(zip(new, old, strict=True))]
    verdicts = asyncio.run(Comparer(judge, cache=tmp_path).compare_many_async(rows))
    assert [verdict.winner for verdict in verdicts] == run.examples()["winner"].to_list() == ["a", "b", "tie"]
    assert len(judge.seen) == 6


def test_probabilities_from_the_two_orders_are_averaged():
    def leans_to_the_first(messages):
        return {"A": 0.9, "B": 0.1} if "good" in block(messages[-1]["content"], "response-A") else {"A": 0.6, "B": 0.4}

    verdict = Comparer(leans_to_the_first, verdict="logprob").compare("Why?", "good", "poor")
    assert (verdict.winner, verdict.consistent, verdict.score) == ("a", False, pytest.approx(0.65))
