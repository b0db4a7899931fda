from fractions import Fraction

import pytest

import judgekit
from judgekit.measures.final_answers import Key, read_answer
from judgekit.measures.notation import bare_key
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
        (Key("yes"), ["Yes.", "Yes, it does.", "True"], ["No.", "No, it is not."], ["Maybe yes", "It is not true."]),
        (
            CHOICE,
            [
                *("The answer is B, not A.", "The answer is B because Rome is in Italy.", "I'd go with (B)."),
                "A is wrong, and New York is in the US. Therefore, B is correct.",
                "Rome is in Italy.\n\n**B. Paris**",
                '{"reasoning": "Rome is not it", "answer": "B"}',
            ],
            ["If the answer is B, we are stuck. So D."],
            [
                *(
                    "B is a distractor.",
                    "Anything but B",
                    "Hepatitis B",
                    "The worst choice is B",
                    "A common wrong answer is B.",
                ),
                *("The answer is B. Sorry, I meant D.", "The answer is B. No, it's D."),
                "The answer is A. Wait, that's wrong. It's B.",
                "Rome is in Italy, so it must be the second one.",
            ],
        ),
        (Key("B", "AB", ("2", "4")), ["The answer is 4.", "Answer: B, since 2 + 2 = 4"], [], ["Answer: -4", "4/3"]),
        (
            Key("18", given=frozenset({Fraction(3)})),
            [
                *(
                    "So she has 18 after 3 days.",
                    "9 + 9 = 18 in May.",
                    "She earns **$18** from the 9 eggs.",
                    "The answer is 18 (9 × 2).",
                ),
                *(r"\boxed{18^\circ}", r"\boxed{18 \text{ cm}^2}", "18\n\nExplanation: 9 eggs at $2."),
                "She has 18 left.\n\nCheck: 18 + 2 = 20.",
                "Answer:\nShe has 16 eggs.\n16-7=9, 9*2=18.\nSo she earns $18.",
                "#### 1. Count\n16-7=9\n#### 2. Sell\nShe makes $18.",
            ],
            ["So she has 20 after 3 days.", "The answer is –18", "The answer is negative 18", "Answer: five"],
            [
                *(
                    r"\boxed{18x}",
                    r"\boxed{\frac{18}{x}}",
                    r"\boxed{x > 18}",
                    r"\boxed{(18,18)}",
                    "More than 18.",
                    "She had 18 (a lot), making 20.",
                ),
                *("She makes $18. Each sells at $2.", "The answer is about 20. She began with 18.", "18 million"),
            ],
        ),
        (Key("1.5"), [r"\boxed{1\frac{1}{2}}", "1½", r"\tfrac32"], ["11/2"], []),
        (Key("x+1"), ["x + 1"], ["x-1"], ["1+x"]),
        (Key("2,5"), ["2,5"], ["3"], ["It is 2.5"]),
        (Key("102"), [], [], ["10²"]),
        (Key("0.01"), ["1%"], ["0.02"], ["0.014"]),
        (Key(bare_key(r"\boxed{90^\circ}")), [r"\boxed{90}", "90°"], ["45°"], []),
        (Key(bare_key(r"\boxed{\frac{\sqrt{3}}{2}}")), [r"\boxed{\dfrac{\sqrt3}{2}}"], [r"\boxed{3}"], []),
        (Key("J. K. Rowling"), ["Answer: J. K. Rowling", "JK Rowling"], ["Answer: Tolkien"], ["Rowling"]),
    ],
)
def test_final_answers(key, right, wrong, unclear):
    expected = dict.fromkeys(right, True) | dict.fromkeys(wrong, False) | dict.fromkeys(unclear)
    assert {text: read_answer(text, key).is_right for text in expected} == expected


def test_a_cut_answer_is_wrong_and_worked_keys_are_read():
    assert read_answer("So far she has 12", Key("12"), is_cut=True).is_right is False
    assert (bare_key("4 + 3 = <<4+3=7>>7\n#### 7"), bare_key(r"Thus $\boxed{\frac{1}{2}}$.")) == ("7", "1/2")


@pytest.mark.parametrize("text", ["1" + ",000" * 9000, "answer: " * 9000, "\\boxed{" * 9000], ids=len)
def test_runaway_answers_are_not_right(text):
    assert not any(read_answer(text, key).is_right for key in (CHOICE, Key("18"), Key("Paris")))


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
        lambda n: {"choices": {"text": OPTIONS, "label": list("1234")}, "answerKey": "1234"[n]},
        lambda n: {
            "question": {
                "stem": "Pick",
                "choices": [{"label": x, "text": y} for x, y in zip("ABCD", OPTIONS, strict=True)],
            },
            "answerKey": "ABCD"[n],
        },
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


def test_keys_that_could_be_read_two_ways_are_refused(tmp_path):
    digits = [{"response": "B", "choices": ["1", "2", "3", "0"], "answer": n} for n in range(4)]
    assert "own texts" in grade(tmp_path, digits).err
    assert "one or all" in grade(tmp_path, [{"response": "Paris", "answer": ["Paris", "Lutetia"]}]).err


@pytest.mark.parametrize("header", ["answer", "solution"])
def test_a_key_in_the_file_of_prompts_meets_responses_called_answer(tmp_path, header):
    asked = [{"id": n, "problem": f"Halve {2 * n}.", header: f"It is $\\boxed{{{n}}}$."} for n in range(4)]
    said = [{"answer": text} for text in ("0", "1", "Half of that makes 2 out of 4.", "9")]
    result = grade(tmp_path, said, "--prompts", write_jsonl(tmp_path / "p.jsonl", asked), "--json")
    assert result.json["models"][0]["score"]["value"] == 0.75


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

    failed = judgekit.grade(rows, rubric="answer-key", judge=Scripted("Hmm."), out=tmp_path / "other", max_failed=1)
    assert (failed.models[0].score.value, failed.failure_reasons) == (0.5, {"unreadable": 1})


def test_generated_answers_see_the_options_and_keep_the_key(tmp_path):
    model, asked = (
        Scripted("B"),
        [{"question": f"Capital {n}?", "choices": OPTIONS, "answer": key} for n, key in enumerate("BC")],
    )
    judgekit.generate(asked, model=model, out=tmp_path / "m.jsonl")
    assert model.seen[0] == "Capital 0?\n\nA) Rome\nB) Paris\nC) vitamin C\nD) New York"
    assert judgekit.grade(tmp_path / "m.jsonl", rubric="answer-key", out=tmp_path / "run").models[0].score.value == 0.5


def test_questions_without_ids_that_share_a_stem_are_told_apart_by_their_options(tmp_path):
    rows = [
        {"question": "Which is even?", "choices": [f"{n}2", f"{n}3"], "answer": "A", "response": "AB"[n % 2]}
        for n in range(4)
    ]
    score = judgekit.grade(rows, rubric="answer-key", out=tmp_path).models[0].score
    assert (score.value, score.n) == (0.5, 4)
