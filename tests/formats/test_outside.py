"""Other tools' layouts. The records are invented."""

import json

import pytest

import judgekit
from tests.support import Scripted, block, write_jsonl


def said(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def test_mt_bench_answers_take_their_questions_and_their_own_earlier_turn(compare):
    questions = [{"question_id": 1, "category": "maths", "turns": ["3+3?", "Halve it."], "reference": ["6", "3"]}]
    new, old = (
        [{"question_id": 1, "model_id": name, "choices": [{"index": 0, "turns": turns}]}]
        for name, turns in (("n", ["six", "three"]), ("o", ["ten", "five"]))
    )
    judge = Scripted()

    compare(judge, new, old, prompts=questions, concurrency=1)

    second = judge.seen[2]
    assert (
        block(second, "reference"),
        block(block(second, "response-A"), "assistant"),
        block(second, "final-reply"),
    ) == ("3", "six", "three")


def test_mt_bench_judgments_are_already_mapped_back_and_reruns_replace():
    def row(n, first, second):
        return {
            "question_id": n,
            "model_1": "new",
            "model_2": "old",
            "g1_winner": first,
            "g2_winner": second,
            "judge": ["j", f"t{n}"],
            "turn": 1,
        }

    rows = [
        row(1, "error", "error"),
        row(1, "model_1", "model_1"),
        row(2, "model_1", "model_2"),
        row(3, "model_2", "error"),
    ]
    model = judgekit.winrate(rows, baseline="old").models[0]
    assert (model.wins, model.ties, model.losses, model.counts.failed) == (1, 1, 0, 1)


@pytest.mark.parametrize("layout", ["current", "2024"])
def test_arena_hard_scores_are_in_slot_terms_and_lengths_come_from_the_answers(tmp_path, layout):
    def answer(n, model, text):
        if layout == "2024":
            return {"question_id": n, "answer_id": "a", "model_id": model, "choices": [{"turns": [{"content": text}]}]}
        return {"uid": n, "ans_id": "a", "model": model, "messages": said(f"Q{n}", {"answer": text})}

    scores = [("B>A", "A>>B"), ("A>B", "B>A"), ("A=B", None)]
    ids = [{"question_id": n} if layout == "2024" else {"uid": n, "baseline": "old"} for n in range(3)]
    rows = [
        key | {"model": "new", "judge": "j", "games": [score and {"score": score} for score in pair]}
        for key, pair in zip(ids, scores, strict=True)
    ]
    files = [
        write_jsonl(tmp_path / f"{model}.jsonl", [answer(n, model, text) for n in range(3)])
        for model, text in (("new", "long one"), ("old", "one"))
    ]

    model = judgekit.winrate(rows, baseline="old", responses=files, score="arena-hard").models[0]

    assert (model.wins, model.losses, model.counts.failed, model.length.length_gap) == (1, 1, 1, 5)
    assert model.arena_hard_score.value == pytest.approx(4 / 6)


def test_wildbench_tasks_outputs_and_both_result_layouts(compare, tmp_path):
    tasks = [
        {
            "session_id": "s",
            "conversation_input": said("Name a tree."),
            "checklist": ["A tree?"],
            "primary_tag": "Facts",
        }
    ]
    new, old = (
        [{"session_id": "s", "chat_history": ["Name a tree."], "output": [text], "generator": text}]
        for text in ("Oak", "Elm")
    )
    judge = Scripted()
    compare(judge, new, old, prompts=tasks)
    assert block(judge.seen[0], "checklist") == "- A tree?"

    batch = [
        {
            "session_id": n,
            "model_A": "old",
            "model_B": "new",
            "winner": "new",
            "extent": 2,
            "parsed_result": {"choice": "B++"},
            "model_outputs": {"old": "a", "new": "bb"},
        }
        for n in range(2)
    ]
    plain = [
        {
            "session_id": n,
            "assignment": {"A": "new", "B": "old"},
            "generator": "new",
            "ref_generator": "old",
            "model_output": "bb",
            "ref_output": "a",
            "parsed_result": {"choice": "B+"},
        }
        for n in range(2)
    ]
    for rows, reward in ((batch, 1), (plain, -0.5)):
        (tmp_path / "results.json").write_text(json.dumps(rows))
        model = judgekit.winrate(tmp_path / "results.json", baseline="old", score="wb-reward").models[0]
        assert (model.wb_reward.value, model.length.length_gap) == (reward, 1)


def test_arena_battles_with_conversations_or_counts():
    def battle(n):
        return {
            "question_id": n,
            "model_a": "x",
            "model_b": "y",
            "winner": ["model_a", "model_b", "tie (bothbad)"][n % 3],
            "judge": "arena_user_1",
            "turn": 2,
        }

    talked = [
        battle(n) | {"conversation_a": said("Hi", "abc", "More", "de"), "conversation_b": said("Hi", "a", "More", "b")}
        for n in range(6)
    ]
    result = judgekit.winrate(talked, baseline="y")
    assert (result.by_people, result.models[0].length.length_gap) == (True, 3)

    def counts(n):
        styles = {
            f"{kind}_count_{side}": {"any": n % 4 * (side == "a")}
            for kind in ("header", "list", "bold")
            for side in "ab"
        }
        return {"sum_assistant_a_tokens": 5 + n, "sum_assistant_b_tokens": 9, **styles}

    ranked = judgekit.rank([battle(n) | {"conv_metadata": counts(n)} for n in range(12)], control="style")
    assert list(ranked.style_effects) == ["length", "headers", "lists", "bold"]


def test_alpacaeval_outputs_join_on_the_instruction(reference_data, tmp_path):
    concise, verbose = (
        reference_data / f"alpacaeval/model_outputs_gpt-3.5-turbo-1106_{kind}.json.gz"
        for kind in ("concise", "verbose")
    )
    model = judgekit.compare(verbose, baseline=concise, judge=Scripted("[[C]]"), out=tmp_path).models[0]
    assert (model.model, model.counts.scored, len(model.categories)) == ("gpt-3.5-turbo-1106_verbose", 805, 5)


def test_old_alpacaeval_ties_and_missing_preferences():
    rows = [
        {
            "instruction": f"Q{n}",
            "output_1": "a",
            "output_2": "b",
            "generator_1": "old",
            "generator_2": "new",
            "preference": p,
        }
        for n, p in enumerate([0, 1.8, None])
    ]
    model = judgekit.winrate(rows, baseline="old").models[0]
    assert (model.win_rate.value, model.counts.failed) == (pytest.approx(0.65), 1)
