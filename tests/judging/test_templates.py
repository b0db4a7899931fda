"""A user's own template must show the judge all that it was given, and say how to reply."""

import pytest

import judgekit
from judgekit import InputError
from tests.support import Scripted, answers, block

PAIRWISE = "{{ prompt }} {{ response_a }} {{ response_b }} "


@pytest.fixture
def template(tmp_path):
    def write(text):
        (tmp_path / "mine.jinja").write_text(text)
        return tmp_path / "mine.jinja"

    return write


@pytest.mark.parametrize("field", ["context", "reference", "system"])
@pytest.mark.parametrize("command", ["grade", "compare"])
def test_a_field_that_the_template_leaves_out_is_refused_unless_its_column_is(template, command, field):
    judge, rows = Scripted("[[7]]" if command == "grade" else "[[A]]"), answers(["one", "two"], **{field: "Secret."})
    options = {"judge": judge, "template": template("{{ prompt }} {{ response }}" if command == "grade" else PAIRWISE)}
    if command == "compare":
        options["baseline"] = [row | {"response": "other"} for row in rows]
    with pytest.raises(InputError, match=f"never shows the judge {{{{ {field} }}}}.*--columns {field}="):
        getattr(judgekit, command)(rows, **options)
    assert not judge.seen
    assert getattr(judgekit, command)(rows, columns=f"{field}=", **options).counts.scored == 2


def test_a_column_that_is_left_out_reaches_no_judge():
    judge = Scripted("[[7]]")
    judgekit.grade(answers(["one"], context="Secret."), judge=judge, columns={"context": ""})
    assert "Secret" not in judge.seen[0]


@pytest.mark.parametrize(
    ("ending", "is_told_how"),
    [
        ("Links look like [[this]].", True),
        ("Arrays such as [[1, 2], [3, 4]] are fine.", True),
        ("{# Say [[A]] or [[B]]. #}", True),
        ("Never write [[A]] in the middle.", True),
        ("Say [[A]] or [[B]].", False),
    ],
)
def test_only_tags_for_both_sides_replace_the_verdict_instructions(template, ending, is_told_how):
    judgekit.Comparer(judge := Scripted("[[A]]"), template=template(PAIRWISE + ending)).compare("Why?", "one", "two")
    assert ("[[C]]" in judge.seen[0]) == is_told_how


def test_five_levels_need_tags_for_strong_wins(template):
    with pytest.raises(InputError, match="--levels 5 would have no effect"):
        judgekit.Comparer(Scripted(), template=template(PAIRWISE + "Say [[A]] or [[B]]."), levels=5)


def test_the_judge_sees_the_options_of_a_multiple_choice_question():
    judgekit.grade(answers(["B"], options=["red", "blue"]), judge=(judge := Scripted("[[7]]")))
    assert block(judge.seen[0], "request") == "Question 0?\n\nA) red\nB) blue"
