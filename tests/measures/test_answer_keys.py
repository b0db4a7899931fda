import pytest

import judgekit
from judgekit.measures.final_answers import Key, bare_key, read_answer
from tests.support import Scripted, block, cli, write_jsonl

OPTIONS = ("Rome", "Paris", "vitamin C", "New York")
CHOICE = Key("B", "ABCD", OPTIONS)


@pytest.mark.parametrize(
    ("key", "right", "wrong", "unclear"),
    [
        (
            CHOICE,
            [
                *(
                    "B",
                    "b",
                    "(B)",
                    "**B.** Paris",
                    "Paris.",
                    "The answer is B.",
                    "答案是B。",
                    "Answer:\nB",
                    r"\boxed{\text{B}}",
                ),
                "A good guess would be Rome, but the correct answer is (B). Option A is in Italy.",
                "B) Paris. Rome and New York lie elsewhere.",
                "I think it is B",
                "At first the answer is A. Checking again. Final answer: B",
            ],
            ["A", "Answer: A because of history", "vitamin C", "The answer is D.", "", "I don't know."],
            [
                *("B, though C could be", "B or C", "The answer is A, B, C or D", "Not B.", "B) Rome", "The big one"),
                "The answer is B. But C could be right too.",
                "Answer: A\nAnswer: B",
                "A) no\nB) likely\nC) no",
            ],
        ),
        (
            Key("1200"),
            [
                *(
                    "1200",
                    "$1,200.00",
                    "#### 1200",
                    r"So \boxed{1{,}200} apples in 3 days",
                    "1.2e3",
                    "1.2 thousand",
                    "１２００",
                ),
                "She sells 4 a day. So 4 * 300 = 1200 eggs.",
                r"The final answer is $1.2 \times 10^{3}$.",
                "The answer is 1200. That took 3 steps.",
            ],
            ["-1200", "12000", "1200.5", "First 1200, less 2. The answer is 1198", "I can't determine that."],
            ["1200 or 1300", "After 3 days she has 1200.", "It is not 1200", r"1200\pi", "twelve hundred"],
        ),
        (Key("1/3"), [r"\boxed{\frac{1}{3}}", "2/6", "0.333"], ["0.3", "3"], []),
        (Key("3.14"), ["3.14159", "3.140"], ["3.1", "3.15"], []),
        (Key("0.5"), ["50%", "1/2", ".5"], ["0.54", "50"], []),
        (Key("18.0"), ["18"], ["18.04"], []),
        (
            Key("The Nile"),
            ["nile", "Answer: the Nile.", "The longest river is the Nile."],
            ["The Amazon", "Senile", "The Nile is long, but the answer is the Amazon."],
            ["The Nile or the Amazon", "It is not the Nile."],
        ),
        (Key("yes"), ["Yes.", "Yes, it does."], ["No."], ["Maybe yes"]),
    ],
)
def test_final_answers(key, right, wrong, unclear):
    expected = dict.fromkeys(right, True) | dict.fromkeys(wrong, False) | dict.fromkeys(unclear)
    assert {text: read_answer(text, key).is_right for text in expected} == expected


def test_a_cut_answer_is_wrong_and_worked_keys_are_read():
    assert read_answer("So far she has 12", Key("12"), is_cut=True).is_right is False
    assert (bare_key("4 + 3 = <<4+3=7>>7\n#### 7"), bare_key(r"Thus $\boxed{\frac{1}{2}}$.")) == ("7", "1/2")


def grade(tmp_path, rows, *flags):
    file = write_jsonl(tmp_path / "m.jsonl", [{"id": n, **row} for n, row in enumerate(rows)])
    return cli("grade", file, "--rubric", "answer-key", "--out", tmp_path / "run", *flags)


@pytest.mark.parametrize(("right", "verdict"), [(54, "can't be told from guessing (25.0%)"), (70, "is above guessing")])
def test_27_percent_on_200_four_option_questions_is_not_told_from_chance(tmp_path, right, verdict):
    rows = [
        {"question": f"{n}?\nA. w\nB. x\nC. y\nD. z", "answer": "B", "output": "B" if n < right else "C"}
        for n in range(200)
    ]
    assert verdict in grade(tmp_path, rows).out
    assert verdict in cli("scores", tmp_path / "run").out
    assert "guessing (50.0%)" in cli("scores", tmp_path / "run", "--chance", 0.5).out


@pytest.mark.parametrize(
    "layout",
    [
        lambda n: {"choices": OPTIONS, "answer": n},
        lambda n: {"choices": OPTIONS, "answer": n + 1},
        lambda n: {"options": "\n".join(OPTIONS), "reference": OPTIONS[n]},
        lambda n: {"choices": {"text": OPTIONS, "label": list("ABCD")}, "answerKey": "ABCD"[n]},
        lambda n: {**dict(zip("ABCD", OPTIONS, strict=True)), "answer": "abcd"[n]},
        lambda n: {"prompt": "Pick. (A) Rome (B) Paris (C) vitamin C (D) New York", "reference": f"({'ABCD'[n]})"},
    ],
)
def test_the_usual_layouts_of_options_and_keys(tmp_path, layout):
    rows = [{"response": said, **layout(n)} for n, said in enumerate(["A", "Paris", "C", "A"])]
    found = grade(tmp_path, rows, "--json").json["models"][0]
    assert (found["score"]["value"], found["chance"]) == (0.75, 0.25)


def test_keys_that_could_count_from_0_or_1_are_refused(tmp_path):
    assert "from 0 or 1" in grade(tmp_path, [{"response": "B", "choices": OPTIONS, "answer": n} for n in (1, 2)]).err


def test_an_unclear_answer_is_a_failure_unless_a_judge_reads_it(tmp_path):
    rows = [
        {"prompt_id": n, "prompt": f"Capital {n}?", "options": OPTIONS, "reference": "B", "response": text}
        for n, text in enumerate(["B", "A", "B, though C could be"])
    ]
    alone = judgekit.grade(rows, rubric="answer-key", out=tmp_path, max_failed=1)
    assert (alone.models[0].score.value, alone.failure_reasons) == (0.5, {"ambiguous": 1})

    judge = Scripted("It settles on B. [[correct: yes]]")
    helped = judgekit.grade(rows, rubric="answer-key", judge=judge, out=tmp_path)
    assert (helped.models[0].score.value, helped.counts.failed) == (pytest.approx(2 / 3), 0)
    assert [block(text, "reference") for text in judge.seen] == ["B) Paris"]


def test_generated_answers_see_the_options_and_keep_the_key(tmp_path):
    model, asked = (
        Scripted("B"),
        [{"question": f"Capital {n}?", "choices": OPTIONS, "answer": key} for n, key in enumerate("BC")],
    )
    judgekit.generate(asked, model=model, out=tmp_path / "m.jsonl")
    assert model.seen[0] == "Capital 0?\n\nA) Rome\nB) Paris\nC) vitamin C\nD) New York"
    assert judgekit.grade(tmp_path / "m.jsonl", rubric="answer-key", out=tmp_path / "run").models[0].score.value == 0.5
