import json
import math
import socket

import pytest
from aiohttp import web

from judgekit import InputError
from tests.server import chat, error, message
from tests.support import prefers_good, read_jsonl

SDKS = ["openai", "anthropic"]
MANY = [f"good {n}" for n in range(20)], ["poor"] * 20


@pytest.mark.parametrize("sdk", SDKS)
def test_both_sdks_judge_and_record_the_served_version(compare, server, sdk):
    server.script = lambda body: prefers_good(body["messages"])
    result = compare(server.judge(sdk, name="my label"))

    assert result.models[0].win_rate.value == 1
    assert {body["model"] for body in server.bodies} == {"judge"}
    assert result.rater.startswith("my label#")
    assert (result.usage[0].served, result.usage[0].calls, result.usage[0].input_tokens) == (["served-1"], 4, 400)
    assert ("temperature" in server.bodies[0]) == (sdk == "openai")


def test_defaults_that_a_reasoning_model_rejects_are_learnt_from_one_call(compare, server):
    def reasoning_model(body):
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", param="max_tokens")
        if "temperature" in body:
            return error(400, "Unsupported value: 'temperature' does not support 0.", param="temperature")
        return "[[C]]"

    server.script = reasoning_model
    result = compare(server.judge(), *MANY)

    assert (result.counts.scored, len(server.bodies)) == (20, 42)
    assert result.usage[0].sent == {"max_completion_tokens": 4096}
    compare(server.judge(), *MANY)
    assert len(server.bodies) == 42


def test_a_setting_that_the_user_chose_is_never_dropped(compare, server):
    server.script = lambda body: error(400, "'temperature' is not supported.") if "temperature" in body else "[[A]]"
    assert "does not accept this temperature" in compare(server.judge(temperature=0.3)).incomplete


def test_a_model_without_logprobs_stops_the_run_rather_than_changing_mode(compare, server):
    server.script = lambda body: error(400, "'logprobs' is not supported with this model.")
    result = compare(server.judge(verdict="logprob"))
    assert "--verdict tag" in result.incomplete
    assert result.counts.skipped == 2


def test_a_server_that_ignores_logprobs_stops_the_run(compare, server):
    server.script = lambda body: "A"
    assert "no log-probabilities" in compare(server.judge(verdict="logprob", concurrency=1), *MANY).incomplete
    assert len(server.bodies) == 5


def test_an_error_that_quotes_an_answer_teaches_nothing(compare, server):
    server.script = lambda body: error(400, "Flagged: body temperature") if len(server.bodies) == 1 else "[[C]]"
    compare(server.judge())
    assert all("temperature" in body for body in server.bodies)


def test_logprobs_come_through_the_sdk(compare, server, tmp_path):
    server.script = lambda body: chat("A", logprobs=[("A", {"A": math.log(0.6), "B": math.log(0.2), "x": -9999})])
    compare(server.judge(verdict="logprob"))
    assert read_jsonl(tmp_path / "run/votes.jsonl")[0]["p_a"] == pytest.approx(0.75)


@pytest.mark.parametrize(("sdk", "field"), [("openai", "response_format"), ("anthropic", "output_config")])
def test_a_schema_is_sent_where_supported_and_left_out_where_not(compare, server, sdk, field):
    server.script = lambda body: error(400, f"{field} is not supported") if field in body else 'So: {"verdict": "tie"}'
    result = compare(server.judge(sdk, verdict="json"))

    assert '"enum": ["A", "B", "tie"]' in json.dumps(server.bodies[0][field])
    assert "reasoning" not in json.dumps(server.bodies[0])
    assert result.counts.scored == 2


def test_a_cap_above_the_servers_limit_is_left_to_the_server(compare, server):
    too_large = "'max_tokens' is too large: 4096. This model's maximum context length is 4096 tokens."
    server.script = lambda body: error(400, too_large) if "max_tokens" in body else "[[C]]"
    assert compare(server.judge()).counts.scored == 2


@pytest.mark.parametrize("sdk", SDKS)
@pytest.mark.parametrize(
    ("status", "fields"),
    [
        (401, {}),
        (404, {}),
        (402, {}),
        (429, {"type": "insufficient_quota"}),
        (429, {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}),
        (400, {"code": "model_not_found"}),
        (200, {"code": 402}),
    ],
)
def test_a_permanent_error_stops_the_run_after_one_request(compare, server, sdk, status, fields):
    server.script = lambda body: error(status, "The provider's own words.", **fields)
    result = compare(server.judge(sdk), *MANY)

    assert "The provider's own words." in result.incomplete
    assert len(server.bodies) == 1
    assert result.counts.skipped == 20


@pytest.mark.parametrize("sdk", SDKS)
@pytest.mark.parametrize(
    "fault",
    [
        lambda: error(500, "oops"),
        lambda: error(529, "overloaded"),
        lambda: error(408, "slow"),
        lambda: error(429, "slow down", {"retry-after-ms": "5"}),
        lambda: error(200, "upstream failed"),
        lambda: web.Response(text="<html>proxy</html>", content_type="text/html"),
        lambda: web.Response(text='{"choices": [', content_type="application/json"),
        lambda: web.json_response({"choices": None, "content": None}),
    ],
)
def test_a_passing_fault_is_retried_and_counted_once(compare, server, no_waiting, sdk, fault):
    server.script = lambda body: fault() if len(server.bodies) < 3 else "[[C]]"
    result = compare(server.judge(sdk))

    assert (result.counts.requested, result.counts.scored, len(server.bodies)) == (2, 2, 6)


@pytest.mark.parametrize(
    ("sdk", "reply", "reason"),
    [
        ("openai", lambda: chat("[[A]]", refusal="No."), "refusal"),
        ("openai", lambda: chat(None), "empty"),
        (
            "openai",
            lambda: {"choices": [{"message": {"content": "[[A]], but"}, "finish_reason": "cancelled"}]},
            "error",
        ),
        ("openai", lambda: error(400, "filtered", code="content_filter"), "refusal"),
        ("openai", lambda: error(400, "too big", type="exceed_context_size_error"), "too_long"),
        ("anthropic", lambda: message(None, "refusal"), "refusal"),
        ("anthropic", lambda: message(None, thinking="[[A]]"), "empty"),
        ("anthropic", lambda: message("[[A]]", "schema_enforcement_failed"), "error"),
        ("anthropic", lambda: error(400, "prompt is too long: 300000 tokens"), "too_long"),
    ],
)
def test_a_fault_with_one_pair_fails_only_that_pair(compare, server, sdk, reply, reason):
    server.script = lambda body: reply() if "Question 0" in body["messages"][0]["content"] else "[[C]]"
    result = compare(server.judge(sdk))

    assert (result.counts.scored, result.failure_reasons) == (1, {reason: 1})


def test_an_address_where_nothing_listens_fails_at_once(compare, no_waiting):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = compare({"model": "openai:x", "base_url": f"http://127.0.0.1:{unused.getsockname()[1]}/v1"}, *MANY)
    assert "can't reach" in result.incomplete
    assert result.counts.skipped == 20


@pytest.mark.parametrize("sdk", SDKS)
def test_keys_reach_the_server_and_nothing_else(compare, server, monkeypatch, tmp_path, sdk):
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    server.script = lambda body: (
        "[[A]]" if len(server.bodies) < 2 else error(401, "Bad key sk-very-secret or url-secret")
    )
    judge = server.judge(sdk, api_key_env="MY_KEY")
    result = compare(judge | {"base_url": judge["base_url"] + "?key=url-secret"})

    assert "sk-very-secret" in str(server.headers[0])
    assert "Bad key [hidden] or [hidden]" in result.incomplete
    assert not [file for file in (tmp_path / "run").iterdir() if b"-secret" in file.read_bytes()]


def test_a_missing_key_is_named(compare, server):
    assert "set MY_KEY" in compare(server.judge(api_key_env="MY_KEY")).incomplete


def test_the_sdks_own_variable_names_the_server(compare, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    assert compare("openai:judge").counts.scored == 2


def test_anthropic_has_no_logprobs(compare, server):
    with pytest.raises(InputError, match="no log-probabilities"):
        compare(server.judge("anthropic", verdict="logprob"))
