import asyncio
import signal
import sqlite3
import time

import pytest

from judgekit import StorageError
from tests.server import chat, error
from tests.support import Scripted, cli, prefers_good, read_jsonl, spawn


def test_a_rerun_makes_no_call_and_gives_the_same_votes(compare, server, tmp_path):
    compare(server.judge())
    votes = read_jsonl(tmp_path / "run/votes.jsonl")

    usage = compare(server.judge(concurrency=3, timeout=9)).usage[0]

    assert (len(server.bodies), usage.calls, usage.reused) == (4, 0, 4)
    assert read_jsonl(tmp_path / "run/votes.jsonl") == votes


@pytest.mark.parametrize(
    "change",
    [
        {"temperature": 0.5},
        {"levels": 5},
        {"effort": "low"},
        {"revision": "2"},
        {"max_tokens": 99},
        {"model": "openai:other"},
        {"extra_body": {"seed": 1}},
    ],
)
def test_a_changed_setting_calls_again(compare, server, change):
    compare(server.judge())
    assert compare(server.judge() | change).usage[0].calls == 4


def test_a_changed_answer_calls_again_for_that_pair_only(compare, server):
    compare(server.judge())
    assert compare(server.judge(), ["good", "edited"]).usage[0].calls == 2


def test_the_address_is_the_identity_unless_a_revision_takes_its_place(compare, server):
    elsewhere = {"base_url": server.url.replace("127.0.0.1", "localhost") + "/v1"}
    compare(server.judge())
    compare(server.judge(revision="1"))

    assert compare(server.judge() | elsewhere).usage[0].calls == 4
    assert compare(server.judge(revision="1") | elsewhere).usage[0].calls == 0


def test_a_callable_without_a_version_is_never_answered_from_the_store(compare):
    compare(lambda messages: "[[A]]")
    result = compare(lambda messages: prefers_good(messages))
    assert result.models[0].win_rate.value == 1
    assert "declares no version" in result.warnings[0]


def test_equal_requests_are_paid_for_once(compare, server):
    same = [{"prompt_id": n, "prompt": "Same?", "response": "x"} for n in range(6)]
    compare(server.judge(), same, [row | {"response": "y"} for row in same])
    assert len(server.bodies) == 2


def test_an_unreadable_reply_gets_three_attempts_in_each_run(compare):
    judge = Scripted("No idea.")
    assert (compare(judge).counts.failed, len(judge.seen)) == (2, 12)

    judge.reply = "[[C]]"
    assert (compare(judge).counts.scored, len(judge.seen)) == (2, 16)


def test_a_cut_reply_is_tried_again_with_more_room(compare, server):
    server.script = lambda body: chat("[[B]] but", "length") if body["max_tokens"] < 400 else "[[C]]"
    result = compare(server.judge(max_tokens=100, concurrency=1))

    assert [body["max_tokens"] for body in server.bodies[:3]] == [100, 200, 400]
    assert result.models[0].ties == 2


def test_a_prompt_that_the_server_cut_is_not_scored_but_a_coincidence_is(compare, server):
    server.script = lambda body: chat("[[A]]", prompt_tokens=4096)
    assert compare(server.judge(), ["word " * 5000], ["x"]).failure_reasons == {"prompt_cut": 1}

    server.script = lambda body: chat("[[A]]", prompt_tokens=4096 + 64 * body["messages"][0]["content"].endswith("8"))
    assert compare(server.judge(), ["word " * 5000], ["y"]).counts.scored == 1


def test_a_reply_is_kept_when_the_check_for_a_cut_is_interrupted(compare, server):
    def script(body):
        return error(402, "no credit") if body["max_tokens"] == 16 else chat("[[C]]", prompt_tokens=2048)

    server.script = script
    assert compare(server.judge(), ["a"], ["b"]).incomplete
    server.script = lambda body: chat("[[C]]", prompt_tokens=2048 + 32 * (body["max_tokens"] == 16))

    assert compare(server.judge(), ["a"], ["b"]).counts.scored == 1
    assert sum(body["max_tokens"] > 16 for body in server.bodies) == 2


def test_callables_that_share_a_spec_are_told_apart_by_name(compare):
    judges = [{"model": Scripted(reply), "name": name} for name, reply in (("fair", prefers_good), ("flat", "[[C]]"))]
    assert [compare(judge).models[0].wins for judge in judges] == [2, 0]


@pytest.mark.parametrize("said", [{"A": 90, "B": 10}, {"A": float("nan"), "B": 0.3}, {"A": -1, "B": 1}, {"A": 0}])
def test_a_callables_probabilities_must_be_probabilities(compare, said):
    assert compare(Scripted(lambda messages: said), verdict="logprob").counts.scored == 0


def test_concurrency_is_bounded_and_retry_after_is_honoured(compare, server, no_waiting):
    times = []

    async def script(body):
        times.append(time.monotonic())
        await asyncio.sleep(0.01)
        return error(429, "slow down", {"Retry-After": "0.3"}) if len(times) == 1 else "[[C]]"

    server.script = script
    compare(server.judge(concurrency=3), list("abcdefghij"), list("klmnopqrst"))

    assert server.peak <= 3
    assert times[1] - times[0] >= 0.3


def test_a_change_of_served_version_is_pointed_out(compare, server):
    server.script = lambda body: chat("[[C]]", model=f"v{len(server.bodies) > 2}")
    assert any("several versions" in warning for warning in compare(server.judge()).warnings)


def test_a_mistyped_model_does_not_wipe_the_earlier_run(compare, server, tmp_path):
    compare(server.judge())
    before = (tmp_path / "run/votes.jsonl").read_text()
    server.script = lambda body: error(404, "no such model")

    assert compare(server.judge() | {"model": "openai:typo"}).incomplete
    assert (tmp_path / "run/votes.jsonl").read_text() == before


def slow_server(server):
    async def script(body):
        await asyncio.sleep(0.05)
        return prefers_good(body["messages"])

    server.script = script


def wait_for_calls(server, calls, process):
    while len(server.bodies) < calls:
        assert process.poll() is None, process.communicate()
        time.sleep(0.005)


def test_ctrl_c_loses_nothing(server, pair_files):
    slow_server(server)
    command = [*pair_files(60), *server.flags(), "--concurrency", 4]
    process = spawn(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for_calls(server, 10, process)
    process.send_signal(signal.SIGINT)

    assert "resume" in process.communicate()[1]
    assert process.returncode == 130
    assert len(server.bodies) < 120
    assert cli(*command, "--json").json["models"][0]["win_rate"]["value"] == 0.75
    assert len(server.bodies) == 120


def test_two_runs_share_a_store_without_losing_replies(server, pair_files, tmp_path):
    slow_server(server)
    shared = [*pair_files(20)[:-2], *server.flags(), "--cache", tmp_path / "store"]
    variants = [["--out", tmp_path / f"run{levels}", "--levels", levels] for levels in (3, 5)]
    for process in [spawn(*shared, *variant) for variant in variants]:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors

    assert [cli(*shared, *variant, "--json").json["usage"][0]["calls"] for variant in variants] == [0, 0]


def test_a_damaged_or_newer_store_is_named_and_left_alone(compare, tmp_path):
    (tmp_path / "bad.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(StorageError, match="damaged"):
        compare(Scripted(), cache=tmp_path / "bad.sqlite")
    assert (tmp_path / "bad.sqlite").read_bytes() == b"not a database" * 100

    sqlite3.connect(tmp_path / "new.sqlite").execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(StorageError, match="newer judgekit"):
        compare(Scripted(), cache=tmp_path / "new.sqlite")
