import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgekit.records.text import measure, remove_reasoning, text_hash


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>hmm</think>\n\nFour.", "Four."),
        ("hmm, [[B]]?</think>Four.", "Four."),
        ("<THINK>a</THINK>One. <think>b</think>Two.", "One. Two."),
        ("<think>it never closes", ""),
        ("  \n<think>it never closes", ""),
        ("<think>a</think><think>never closes", ""),
        ("Four.\n<think>and then", "Four."),
        ("<think>an odd ``` fence</think>```py\nx\n```", "```py\nx\n```"),
        ("Wrap it in `<think>` and `</think>`.", "Wrap it in `<think>` and `</think>`."),
        ("```\n<think>x</think>\n```", "```\n<think>x</think>\n```"),
        ("The <think> tag opens reasoning.", "The <think> tag opens reasoning."),
        ("Use a ```python block.\n</think>\n```python\nx\n```", "```python\nx\n```"),
        ("R1 ends with </think> and then answers.", "R1 ends with </think> and then answers."),
        ("so it is four </think> Four.", "Four."),
        ("  no reasoning \n", "  no reasoning \n"),
    ],
)
def test_reasoning_is_taken_out_and_mentions_of_it_are_not(text, answer):
    assert remove_reasoning(text) == answer


@given(st.text(st.characters(exclude_characters="<`")), st.text(st.characters(exclude_characters="<")))
def test_only_the_answer_survives_any_reasoning(thought, answer):
    assert remove_reasoning(f"<think>{thought}</think>{answer}") == answer.strip()
    assert remove_reasoning(f"{thought}\n</think>{answer}") == answer.strip()


def test_length_units_on_text_without_spaces_and_on_code():
    assert [measure("東京は首都です", unit) for unit in ("characters", "words", "bytes")] == [7, 1, 21]
    assert [measure("x = f(y)\n", unit) for unit in ("characters", "words", "bytes")] == [9, 3, 9]


def test_hash_ignores_line_endings_but_not_words():
    assert text_hash("a\r\nb ") == text_hash("a\nb") != text_hash("a b")
