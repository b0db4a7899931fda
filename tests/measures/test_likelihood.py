import math
import re

import pytest
from openai.types import Completion

import judgekit
from judgekit.measures.likelihood import bits_per_byte, perplexity, text_table
from judgekit.measures.scoring import Scored
from tests.support import cli

GPT2 = "distilbert/distilgpt2"
TEXT = "The ferry left the harbour at dawn, and by noon the island had come into view. Nobody on deck said a word."


def test_known_answers():
    def table(logprobs, size):
        return text_table([("only", 1, Scored(logprobs, size))])

    assert perplexity(table([math.log(p) for p in (0.5, 0.25, 0.5, 0.125)], 4)).value == pytest.approx(3.364, abs=5e-4)
    assert bits_per_byte(table([-2.0] * 250, 1000)).value == pytest.approx(0.72, abs=5e-3)
    assert bits_per_byte(table([-1.4] * 400, 1000)).value == pytest.approx(0.81, abs=5e-3)


@pytest.fixture(scope="module")
def loss(torch_installed):
    """transformers' own mean loss on a text's tokens from `start` on, and how many those are."""
    import torch
    import transformers

    tokenizer, network = (
        transformers.AutoTokenizer.from_pretrained(GPT2),
        transformers.AutoModelForCausalLM.from_pretrained(GPT2),
    )

    def of(text, given="", span=slice(None), start=1):
        ids = torch.tensor([tokenizer(given + text).input_ids[span]])
        start, labels = len(tokenizer(given).input_ids) or start, ids.clone()
        labels[0, :start] = -100
        return network(ids, labels=labels).loss.item(), ids.shape[1] - start

    return of


def local(rows, tmp_path, **options):
    return judgekit.likelihood(rows, model=f"local:{GPT2}", out=tmp_path, **options).models[0]


def test_perplexity_matches_transformers_own_loss(loss, tmp_path):
    (mean, tokens), found = loss(TEXT), local([{"text": TEXT}], tmp_path)
    assert (found.perplexity.value, found.tokens) == (pytest.approx(math.exp(mean), rel=1e-4), tokens)
    assert found.bits_per_byte.value == pytest.approx(mean * tokens / math.log(2) / (len(TEXT) - len("The")), rel=1e-4)


def test_a_first_token_that_splits_a_character_takes_its_bytes_with_it(loss, tmp_path):
    mean, tokens = loss("你好世界")  # the first token is two of these twelve bytes
    found = local([{"text": "你好世界"}], tmp_path)
    assert found.bits_per_byte.value == pytest.approx(mean * tokens / math.log(2) / 10, rel=1e-4)


def test_a_response_is_scored_given_its_prompt_in_a_padded_batch(loss, tmp_path):
    pairs = [
        ("Two and two make", "four, of course."),
        ("The capital of France is", "Paris, on the Seine."),
        ("Hi", "there"),
    ]
    losses = [loss(f" {response}", given=prompt) for prompt, response in pairs]
    expected = sum(mean * tokens for mean, tokens in losses) / sum(tokens for _, tokens in losses)
    found = local([{"prompt": prompt, "response": response} for prompt, response in pairs], tmp_path)
    assert found.perplexity.value == pytest.approx(math.exp(expected), rel=1e-4)


def test_a_sliding_window_scores_each_token_once(loss, tmp_path):
    total = loss(TEXT)[1] + 1
    assert 24 < total <= 32
    windows = [
        loss(TEXT, span=slice(16)),
        loss(TEXT, span=slice(8, 24), start=8),
        loss(TEXT, span=slice(-16, None), start=40 - total),
    ]
    found = local([{"text": TEXT}], tmp_path, window=16)
    assert found.tokens == total - 1
    assert math.log(found.perplexity.value) == pytest.approx(
        sum(mean * n for mean, n in windows) / found.tokens, rel=1e-4
    )


def echo(logprob, rivals=None, split=r"\s*\S+", echoes=True):
    """A server whose tokens are words. `logprob` takes the text so far and the token."""

    def script(body):
        tokens = [*re.findall(split, body["prompt"]), " next"]
        values = [logprob("".join(tokens[:n]), token, body["model"]) if n else None for n, token in enumerate(tokens)]
        values[-1] = -5.0
        listed = {"tokens": tokens, "token_logprobs": values, "top_logprobs": [rivals] * len(tokens)}
        listed = {name: column if echoes else column[-1:] for name, column in listed.items()}
        usage = {"prompt_tokens": len(tokens) - 1, "completion_tokens": 1, "total_tokens": len(tokens)}
        choices = [{"index": 0, "text": "".join(tokens), "finish_reason": "length"}]
        reply = Completion(
            id="c", created=0, model="m", object="text_completion", choices=choices, usage=usage
        ).model_dump()
        reply["choices"][0]["logprobs"] = listed  # the SDK's type leaves out the first token's null
        return reply

    return script


def served(server, tmp_path, rows, models=("m",), **options):
    try:
        return judgekit.likelihood(
            rows, model=[f"openai:{m}" for m in models], base_url=f"{server.url}/v1", out=tmp_path, **options
        )
    except judgekit.IncompleteError as error:
        return error.result


@pytest.mark.parametrize("window", [2048, 16])
def test_a_server_scores_only_the_response_and_in_any_window(server, tmp_path, window):
    server.script = echo(lambda before, token, _: -1.0 if "字" in token else -9.0)
    rows = [{"prompt": f"Say it {n} times", "response": " ".join(["字字"] * n)} for n in (3, 30)]
    found = served(server, tmp_path, rows, window=window).models[0]
    assert (found.tokens, found.perplexity.value) == (33, pytest.approx(math.e))
    assert found.bits_per_byte.value == pytest.approx(1 / math.log(2) / 7)
    assert max(len(body["prompt"].encode()) for body in server.bodies) <= 2 * window


def test_samples_of_a_prompt_are_one_cluster_and_empty_ones_are_left_out(server, tmp_path):
    server.script = echo(lambda *_: -1.0)
    rows = [{"id": n, "prompt": f"Say {n}", "response": text} for n in range(3) for text in ("a b", "a b", "c", "")]
    result = served(server, tmp_path, rows)
    assert (result.models[0].tokens, result.models[0].perplexity.n) == (15, 3)
    assert "nothing to score" in result.warnings[0]


def test_models_are_compared_by_bits_per_byte_whatever_their_perplexities(server, tmp_path):
    by_model = {"words": echo(lambda *_: -2.0), "letters": echo(lambda *_: -1.0, split=r"(?s).")}
    server.script = lambda body: by_model[body["model"]](body)
    result = served(server, tmp_path, [{"text": "word " * n + "end"} for n in range(20, 30)], by_model, margin=0.1)
    words, letters = result.models
    assert letters.perplexity.value < words.perplexity.value
    assert letters.difference.value == pytest.approx(letters.bits_per_byte.value - words.bits_per_byte.value)
    assert (result.gate.outcome, "is worse than openai:words" in str(result)) == ("regressed", True)


@pytest.mark.parametrize(
    "script",
    [
        echo(lambda *_: 0.7),
        echo(lambda *_: -0.1, {"x": -0.1}),
        echo(lambda *_: 0.0),
        echo(lambda *_: None),
        echo(lambda *_: -9999),
    ],
)
def test_probabilities_that_cannot_be_a_distribution_are_no_score(server, tmp_path, script):
    server.script = script
    result = served(server, tmp_path, [{"text": TEXT}])
    assert (result.models[0].perplexity, result.exit_code) == (None, 3)
    assert "can't be a distribution" in result.incomplete


def test_a_server_that_does_not_echo_is_named(server, tmp_path):
    server.script = echo(lambda *_: -1.0, echoes=False)
    assert "doesn't echo" in served(server, tmp_path, [{"text": TEXT}]).incomplete


QUESTIONS = [
    {"question": f"Pick {n}", "choices": ["one", "a longer one", "two", "six"], "answer": "AAAB"[n % 4]}
    for n in range(20)
]


def test_options_are_scored_raw_and_per_byte(server, tmp_path):
    server.script = echo(lambda _, token, __: -3.0 if token in (" two", " six") else -2.0)
    found = served(server, tmp_path, QUESTIONS).models[0]
    total = math.exp(-2) + math.exp(-6) + 2 * math.exp(-3)
    assert (found.accuracy.value, found.accuracy_per_byte.value, found.chance) == (0.75, 0.25, 0.25)
    assert found.right_probability.value == pytest.approx((0.75 * math.exp(-2) + 0.25 * math.exp(-6)) / total)
    assert (found.reordering.shift.value, found.reordering.changed.value) == (0, 0)
    assert judgekit.scores(tmp_path).models[0].score == found.accuracy
    assert cli("report", tmp_path, "--out", tmp_path / "again.html").code == 0


def test_a_questions_context_is_shown_and_tells_it_from_its_namesakes(server, tmp_path):
    server.script = echo(lambda before, token, _: -1.0 if f"It was{token}." in before else -4.0)
    asked = {"question": "Which colour?", "choices": ["red", "blue"]}
    rows = [asked | {"context": f"It was {colour}.", "answer": key} for colour, key in (("red", "A"), ("blue", "B"))]
    result = served(server, tmp_path, rows)
    assert (result.models[0].accuracy.value, result.models[0].accuracy.n, result.warnings) == (1, 2, [])
    rows = [{"context": f"It was {colour}.", "prompt": colour, "response": colour} for colour in ("red", "blue")]
    assert served(server, tmp_path, rows).models[0].perplexity.value == pytest.approx(math.e)


def test_a_question_repeated_with_another_key_is_pointed_out(server, tmp_path):
    server.script = echo(lambda *_: -3.0)
    result = served(server, tmp_path, [*QUESTIONS, QUESTIONS[0] | {"answer": "C"}])
    assert "record 21 asks an earlier question again" in result.warnings[0]


def test_a_model_that_picks_the_first_option_shows_when_they_are_reordered(server, tmp_path):
    server.script = echo(
        lambda before, token, _: -0.3 if f"Options:\n-{token}" in before or not before.endswith("Answer:") else -4.0
    )
    found = served(server, tmp_path, QUESTIONS).models[0].reordering
    assert (found.accuracies, found.changed.value) == ([0.75, 0.25, 0, 0], 1)


def test_options_that_add_up_to_over_one_are_flagged(server, tmp_path):
    server.script = echo(lambda *_: -0.2)
    assert "add up to over 1" in served(server, tmp_path, QUESTIONS).incomplete
