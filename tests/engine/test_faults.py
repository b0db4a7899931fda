"""What goes wrong in a long run must end in a right result or a clear message, with nothing lost."""

import itertools
import resource
import time

import pytest

from judgekit.providers.openai import OpenAIProvider
from tests.server import chat, error, response
from tests.support import cli, prefers_good, read_jsonl, spawn


@pytest.mark.parametrize("sdk", ["openai", "anthropic"])
def test_a_fifth_of_calls_failing_in_every_way_never_becomes_a_score(endpoint, pair_files, tmp_path, sdk):
    judge = endpoint("--faults", 0.2, "--seed", 1, "--latency", 0.01)
    arguments = [*pair_files(300), *judge.flags(sdk), "--timeout", 3, "--json"]
    first = cli(*arguments)
    assert (first.code, len(judge.stats()["faults"])) == (0, 8)
    assert first.json["counts"]["scored"] >= 297
    assert {vote.get("winner") or "failure" in vote for vote in read_jsonl(tmp_path / "run/votes.jsonl")} <= {"a", True}
    assert cli(*arguments).json["counts"]["scored"] == 300


@pytest.mark.parametrize("moment", [1, 150, 399])
def test_after_kill_9_only_calls_in_flight_are_paid_twice(server, pair_files, tmp_path, moment):
    def script(body):
        if len(server.bodies) == moment:
            process.kill()
        return prefers_good(body["messages"])

    server.script, arguments = script, [*pair_files(200), *server.flags(), "--concurrency", 8]
    process = spawn(*arguments)
    process.communicate()
    assert (process.returncode, cli(*arguments).code) == (-9, 0)
    assert 400 < len(server.bodies) <= 408
    cli(*(tmp_path / "whole" if part == tmp_path / "run" else part for part in arguments))
    assert read_jsonl(tmp_path / "run/votes.jsonl") == read_jsonl(tmp_path / "whole/votes.jsonl")


def test_a_full_disk_stops_the_run_and_keeps_what_was_saved(server, pair_files):
    arguments = [*pair_files(200), *server.flags(), "--concurrency", 4]
    process = spawn(*arguments)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (400_000, 400_000))
    errors = process.communicate()[1]
    assert (process.returncode, "Traceback" in errors, "free some space" in errors) == (3, False, True)
    assert 4 < len(server.bodies) < 400
    assert cli(*arguments).code == 0
    assert len(server.bodies) <= 404


def test_rpm_spaces_the_calls(compare, server):
    times = []
    server.script = lambda body: times.append(time.monotonic()) or "[[C]]"
    compare(server.judge(rpm=600), ["a", "b", "c", "d"], ["x"] * 4)
    assert times[-1] - times[1] > 0.4


def test_a_key_in_a_callables_error_is_hidden(compare, monkeypatch, tmp_path):
    def leaky(messages):
        raise RuntimeError("bad key sk-1234567890")

    monkeypatch.setenv("MY_KEY", "sk-1234567890")
    assert "bad key [hidden]" in str(compare(leaky))
    assert not any(b"sk-1234567890" in file.read_bytes() for file in (tmp_path / "run").iterdir())


def test_the_responses_api_judges_and_is_told_to_keep_nothing(compare, server):
    server.script = lambda body: (
        error(400, "Unsupported: temperature") if "temperature" in body else prefers_good(body["input"])
    )
    result = compare(server.judge(api="responses", effort="low"))
    assert (result.models[0].wins, result.usage[0].cached_tokens, result.usage[0].reasoning_tokens) == (2, 160, 16)
    assert result.usage[0].sent == {"max_output_tokens": 4096, "store": False, "reasoning": {"effort": "low"}}
    server.script = lambda body: chat("[[C]]")
    assert compare(server.judge(effort="low")).usage[0].calls == 4  # one API's replies are not read as the other's


def test_the_responses_api_takes_a_schema_and_gives_logprobs(compare, server, tmp_path):
    server.script = lambda body: '{"explanation": "Same.", "verdict": "tie"}'
    assert compare(server.judge(api="responses", verdict="json")).models[0].ties == 2
    assert server.bodies[0]["text"]["format"]["strict"]
    server.script = lambda body: response("A", logprobs=[("A", {"A": -0.5, "B": -0.5})])
    compare(server.judge(api="responses", verdict="logprob"))
    assert {vote["p_a"] for vote in read_jsonl(tmp_path / "run/votes.jsonl")} == {0.5}


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (lambda body: response("[[A]]", why="max_output_tokens"), "cut_off"),
        (lambda body: response("[[A]]", output_tokens=body["max_output_tokens"]), "cut_off"),
        (lambda body: response("", refusal="I won't."), "refusal"),
    ],
)
def test_an_unfinished_response_is_a_failure(compare, server, reply, reason):
    server.script = reply
    assert compare(server.judge(api="responses")).failure_reasons == {reason: 2}


def test_a_slow_import_does_not_use_up_the_first_calls_head_start(compare, server, monkeypatch):
    monkeypatch.setattr("judgekit.engine.engine.HEAD_START", 1.0)
    monkeypatch.setattr(OpenAIProvider, "options", lambda self: time.sleep(1.1 * (not server.bodies)) or {})
    server.script = lambda body: error(401, "Bad key")
    assert "Bad key" in compare(server.judge()).incomplete
    assert len(server.bodies) == 1


def hangs_once(messages, turns=itertools.count()):  # noqa: B008
    time.sleep(600 * (next(turns) == 1))
    return prefers_good(messages)


def test_a_callable_that_hangs_does_not_keep_the_process_alive(pair_files):
    process = spawn(*pair_files(), "--judge", f"python:{__name__}:hangs_once", "--timeout", 0.5)
    try:
        process.communicate(timeout=30)
    finally:
        process.kill()
    assert process.returncode == 0
