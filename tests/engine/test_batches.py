"""The providers' batch APIs, and batches that the user runs elsewhere."""

import signal
import time
from collections import Counter

import pytest
from aiohttp import web

from judgekit.providers.batch_apis import AnthropicBatches, OpenAIBatches
from tests.batch_service import EXPIRED, openai_result
from tests.server import chat, error
from tests.support import cli, prefers_good, read_jsonl, spawn, write_jsonl

both_sdks = pytest.mark.parametrize("sdk", ["openai", "anthropic"])
NEW, OLD = [f"good {n}" for n in range(5)], ["poor"] * 5


@pytest.fixture(autouse=True)
def _quick(monkeypatch, server, no_waiting):
    monkeypatch.setattr("judgekit.engine.batches.FIRST_POLL", 0.02)
    server.script = lambda body: prefers_good(body.get("messages") or body["input"])


@pytest.mark.parametrize("judge", [{"sdk": "openai"}, {"sdk": "anthropic"}, {"api": "responses"}])
def test_one_batch_gives_the_votes_and_online_calls_share_its_replies(compare, server, judge):
    batched = compare(server.judge(**judge), NEW, OLD, batch=True)
    online = compare(server.judge(**judge), NEW, OLD)
    assert (server.batches.sizes, server.bodies) == ([10], [])
    assert batched.models[0].wins == online.models[0].wins == 5
    assert (batched.usage[0].calls, online.usage[0].reused) == (10, 10)


def test_a_batch_halves_the_list_price_for_good(compare, server, tmp_path):
    judge = server.judge(model="openai:gpt-5.4-mini")
    full = compare(judge, out=tmp_path / "online").usage[0].cost
    assert compare(judge, batch=True).usage[0].cost == compare(judge).usage[0].cost == pytest.approx(full / 2)


@pytest.mark.parametrize(("sdk", "api"), [("openai", OpenAIBatches), ("anthropic", AnthropicBatches)])
@pytest.mark.parametrize(("limit", "value", "sizes"), [("most_requests", 4, [2, 4, 4]), ("most_bytes", 2500, [2] * 5)])
def test_batches_are_split_to_the_limits(compare, server, monkeypatch, sdk, api, limit, value, sizes):
    monkeypatch.setattr(api, limit, value)
    assert compare(server.judge(sdk), NEW, OLD, batch=True).counts.scored == 5
    assert sorted(server.batches.sizes) == sizes


@both_sdks
def test_expired_failed_and_unreadable_items_go_into_another_batch(compare, server, sdk):
    faults = iter([EXPIRED, error(500, "Oops"), "No idea."])
    server.script = lambda body: fault if (fault := next(faults, None)) is not None else prefers_good(body["messages"])
    assert compare(server.judge(sdk), NEW, OLD, batch=True).models[0].wins == 5
    assert server.batches.sizes == [10, 3]


@both_sdks
def test_an_item_that_can_never_work_fails_alone(compare, server, sdk):
    server.script = lambda body: error(400, "prompt is too long") if "good 0" in str(body) else "[[C]]"
    result = compare(server.judge(sdk), NEW, OLD, batch=True)
    assert (result.counts.scored, result.failure_reasons, server.batches.sizes) == (4, {"too_long": 1}, [10])


def test_a_rejected_default_is_learnt_from_the_batchs_errors(compare, server):
    server.script = lambda body: error(400, "Unsupported: temperature") if "temperature" in body else "[[C]]"
    assert compare(server.judge(), NEW, OLD, batch=True).counts.scored == 5
    assert server.batches.sizes == [10, 10]


@both_sdks
@pytest.mark.parametrize("moment", ["submitting", "waiting"])
def test_a_killed_run_picks_its_batch_up_even_without_the_flag(server, pair_files, sdk, moment):
    arguments, service = [*pair_files(), *server.flags(sdk)], server.batches
    service.held = True
    process = spawn(*arguments, "--batch")
    service.on_create = lambda: process.kill() if moment == "submitting" else None
    while not service.submitted and process.poll() is None:
        time.sleep(0.05)
    time.sleep(0.5)
    process.kill()
    process.communicate()
    service.held = False
    assert cli(*arguments, "--json").json["counts"]["scored"] == 8
    assert (service.sizes, server.bodies) == ([16], [])


@both_sdks
def test_a_submission_whose_answer_was_lost_is_found_and_not_repeated(compare, server, sdk):
    server.batches.on_create = lambda: error(502, "Bad gateway")
    assert compare(server.judge(sdk), NEW, OLD, batch=True).counts.scored == 5
    assert server.batches.sizes == [10]


def test_a_batch_that_is_turned_down_stops_the_run_and_blocks_no_later_one(compare, server):
    server.batches.failure = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}
    assert "Enqueued token limit reached. Lower --batch-size" in compare(server.judge(), batch=True).incomplete
    server.batches.failure = None
    assert compare(server.judge(), batch=True, batch_size=2).counts.scored == 2
    assert server.batches.sizes == [4, 2, 2]


def test_a_server_without_batches_says_so_and_still_works_without_the_flag(endpoint, pair_files):
    arguments = [*pair_files(), *endpoint().flags()]
    assert "has no batch API" in cli(*arguments, "--batch").err
    assert cli(*arguments).code == 0


async def hang_up(request):
    request.transport.close()
    return web.Response()


async def hang_up_midway(request):
    response = web.StreamResponse(headers={"Content-Length": "1000"})
    await response.prepare(request)
    await response.write(b'{"custom_id"')
    request.transport.close()
    return response


@both_sdks
@pytest.mark.parametrize(
    ("ending", "fault"),
    [
        ("batch-0", hang_up),
        ("batch-0", lambda _: web.Response(text="<p>Sign in to the network", content_type="text/html")),
        (("content", "results"), hang_up_midway),
    ],
    ids=["no network", "captive portal", "broken download"],
)
def test_a_wait_outlasts_a_spell_of_bad_network(compare, server, sdk, ending, fault):
    left = list(range(20))
    server.batches.on_request = lambda request: (
        fault(request) if request.path.endswith(ending) and left and left.pop() else None
    )
    assert (compare(server.judge(sdk), NEW, OLD, batch=True).counts.scored, left) == (5, [])
    assert server.batches.sizes == [10]


@both_sdks
@pytest.mark.parametrize("is_back", [True, False])
def test_a_batch_that_this_key_cannot_see_is_not_sent_again_unasked(compare, server, sdk, is_back):
    service = server.batches
    service.on_request = lambda request: error(404, "No such batch") if "batch-0" in request.path else None
    assert "doesn't know the batch batch-0" in compare(server.judge(sdk), NEW, OLD, batch=True).incomplete
    assert service.sizes == [10]
    if is_back:
        service.on_request = lambda request: None
    assert compare(server.judge(sdk), NEW, OLD, batch=True).counts.scored == 5
    assert service.sizes == ([10] if is_back else [10, 10])


@both_sdks
def test_a_cancelled_batch_stops_the_run_and_keeps_its_replies(compare, server, sdk):
    server.batches.cancelled = True
    server.script = lambda body: EXPIRED if "good 0" in str(body) else "[[C]]"
    result = compare(server.judge(sdk), NEW, OLD, batch=True)
    assert ("was cancelled" in result.incomplete, result.counts.scored, server.batches.sizes) == (True, 4, [10])


@both_sdks
@pytest.mark.parametrize("status", [403, 501])
def test_a_refused_submission_does_not_block_ordinary_calls(compare, server, sdk, status):
    server.batches.on_request = lambda request: (
        error(status, "No batches") if "batches" in request.path or "files" in request.path else None
    )
    assert compare(server.judge(sdk), batch=True).incomplete
    assert compare(server.judge(sdk)).counts.scored == 2


def test_a_few_items_that_always_fail_do_not_pass_for_an_outage(compare, server):
    server.script = lambda body: error(500, "Oops") if "odd one" in str(body) else "[[C]]"
    result = compare(server.judge(), ["odd one"] * 4 + ["good"] * 96, ["poor"] * 100, batch=True)
    assert (result.counts.scored, result.counts.failed, result.incomplete) == (96, 4, None)


def test_after_ctrl_c_a_batch_that_is_out_is_neither_planned_nor_exported(server, pair_files, tmp_path):
    server.batches.held = True
    process = spawn(*pair_files(6), *server.flags(), "--batch")
    server.batches.on_request = lambda request: process.send_signal(signal.SIGINT) if request.method == "GET" else None
    assert "Traceback" not in process.communicate(timeout=25)[1]
    assert process.returncode == 130
    arguments = [*pair_files(8), *server.flags()]
    dry = cli(*arguments, "--dry-run", "--json").json
    assert (dry["needed"][0]["calls"], any("12 requests of" in note for note in dry["warnings"])) == (4, True)
    assert "Wrote 4 requests" in cli(*arguments, "--export-requests", tmp_path / "in.jsonl").out


def test_a_budget_bounds_what_is_submitted(compare, server):
    server.script = lambda body: chat("[[C]]", prompt_tokens=200, completion_tokens=1000)
    result = compare(server.judge(price="0,1000", max_tokens=1000), NEW, OLD, batch=True, budget=4.5)
    assert (server.batches.sizes, result.usage[0].new_cost) == ([4], pytest.approx(4))
    assert "budget" in result.incomplete


def run_batch(requests, results, reply):
    write_jsonl(results, [openai_result(line, reply(line["body"])) for line in read_jsonl(requests)])


def test_requests_go_out_as_a_file_and_results_come_back_without_a_call(server, pair_files, tmp_path):
    arguments, requests, results = [*pair_files(), *server.flags()], tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    assert "Wrote 16 requests" in cli(*arguments, "--export-requests", requests).out
    assert Counter((line["url"], line["body"]["model"]) for line in read_jsonl(requests)) == {
        ("/v1/chat/completions", "judge"): 16
    }
    assert not (tmp_path / "run").exists()

    replies = iter([error(400, "Out of memory"), chat("No idea.")] + [None] * 14)
    run_batch(
        requests, results, lambda body: chat(prefers_good(body["messages"])) if (odd := next(replies)) is None else odd
    )
    write_jsonl(results, read_jsonl(results)[:-1])
    partial = cli(*arguments, "--import-results", results, "--json")
    assert (partial.code, partial.json["counts"]) == (3, {"requested": 8, "scored": 6, "failed": 1, "skipped": 1})

    assert "Wrote 3 requests" in cli(*arguments, "--import-results", results, "--export-requests", requests).out
    run_batch(requests, results, lambda body: chat(prefers_good(body["messages"])))
    whole = cli(*arguments, "--import-results", results, "--json")
    assert (whole.code, whole.json["models"][0]["win_rate"]["value"], server.bodies) == (0, 0.75, [])


def test_the_wrong_file_is_neither_imported_nor_written_over(server, pair_files, tmp_path):
    arguments, requests = [*pair_files(), *server.flags()], tmp_path / "in.jsonl"
    cli(*arguments, "--export-requests", requests)
    assert "line 1: this is not the result" in cli(*arguments, "--import-results", requests).err
    assert "not a file of requests" in cli(*arguments, "--export-requests", tmp_path / "new.jsonl").err


def test_results_for_other_settings_are_said_to_be_so(server, pair_files, tmp_path):
    arguments, requests, results = [*pair_files(), *server.flags()], tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    cli(*arguments, "--export-requests", requests)
    run_batch(requests, results, lambda body: chat("[[C]]"))
    both = ["--import-results", results, "--export-requests", requests, "--json"]
    assert any("None of the imported" in note for note in cli(*arguments, *both, "--max-tokens", 99).json["warnings"])
    assert not any("None of the imported" in note for note in cli(*arguments, *both).json["warnings"])


def test_a_key_in_a_results_error_is_hidden(server, pair_files, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1234567890")
    arguments, requests, results = [*pair_files(), *server.flags()], tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    cli(*arguments, "--export-requests", requests)
    run_batch(requests, results, lambda body: error(400, "Bad sk-1234567890", details="Bearer sk-1234567890"))
    assert "Bad [hidden]" in cli(*arguments, "--import-results", results).out
    assert not any(b"sk-1234567890" in file.read_bytes() for file in (tmp_path / "run").iterdir())
