import pandas as pd
import pytest

from judgekit import InputError
from judgekit.formats.votes import read_votes, vote_rows
from judgekit.jobs.reading import ReadingVotes
from tests.support import vote

HEADER = "prompt_id,model_a,model_b,rater,winner\n"


def read(tmp_path, text, kind="model", **options):
    (tmp_path / "votes.csv").write_text(text, encoding="utf-8")
    return read_votes(tmp_path / "votes.csv", ReadingVotes(**options), [], kind)


def test_winners_in_any_case_and_in_arenas_spellings(tmp_path):
    words = ["A", " Tie ", "b", "model_a", "Model B", "tie (bothbad)", "both_bad", "tie (inconsistent)"]
    votes = read(
        tmp_path,
        "Question ID,Model A,Model B,Judge,Winner\n" + "".join(f"{n},x,y,j,{w}\n" for n, w in enumerate(words)),
    )
    assert votes["p_a"].to_list() == [1, 0.5, 0, 1, 0, 0.5, 0.5, 0.5]


def test_a_winner_may_be_a_models_name(tmp_path):
    assert read(tmp_path, HEADER + "1,x,y,j,y\n2,y,x,j,y\n3,x,y,j,tie\n")["p_a"].to_list() == [0, 1, 0.5]


def test_numbers_as_spreadsheets_write_them(tmp_path):
    votes = read(tmp_path, "prompt_id;model_a;model_b;p_a;length_a\n1;x;y;0,25;1.234\n2;x;y;75%;1,234\n3;x;y;NaN;12\n")
    assert votes.select("p_a", "length_a", "failure").rows() == [
        (0.25, 1234, None),
        (0.75, 1234, None),
        (None, 12, "no_verdict"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,x,y,j,a\n2,x,y,j,left\n", 'line 3: winner is "left"; use "a", "b" or "tie"'),
        (HEADER + "1,x,y,j,a\n1,x,y,j,a\n", "lines 2 and 3"),
        (HEADER + "1,x,,j,a\n", "line 2: model_b is missing"),
        (HEADER + ",x,y,j,a\n", "line 2: prompt_id is missing"),
        ("prompt_id,model_a,model_b,p_a\n1,x,y,73\n", "from 0 to 1"),
        ("prompt_id,model_a,model_b,p_a,winner\n1,x,y,0.9,b\n", "says the opposite"),
        ("prompt_id,winner\n1,a\n", "no model_a and model_b"),
        ("prompt_id,model_a,model_b,one,two\n1,x,y,1,2\n", "--winners"),
    ],
)
def test_bad_votes_are_refused_with_line_and_fix(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_blank_is_a_judges_failure_but_a_persons_unlabelled_pair(tmp_path):
    text = HEADER + "1,x,y,r,a\n2,x,y,r,\n"
    assert read(tmp_path, text)["failure"].to_list() == [None, "no_verdict"]
    assert read(tmp_path, text, "human")["failure"].to_list() == [None, "skipped"]


def test_a_persons_later_vote_replaces_the_earlier(tmp_path):
    assert read(tmp_path, HEADER + "1,x,y,r,a\n1,x,y,r,b\n1,x,y,r,\n", "human")["p_a"].drop_nulls().to_list() == [0]


def test_a_column_for_each_annotator(tmp_path):
    text = "prompt,answer 1,answer 2,First,Second,notes\nWhy?,p,q,1,2,hard\nWhy?,r,s,0,,\n"
    votes = read(tmp_path, text, "human", winners="a=1,b=2,tie=0")

    assert votes.select("rater", "sample_a", "p_a").rows() == [("first", 0, 1), ("first", 1, 0.5), ("second", 0, 0)]
    assert votes["prompt_id"].n_unique() == 1


def test_written_votes_read_back_the_same():
    rows = [
        vote(1, "a", strong=True, turn=2, length_a=3, length_b=0),
        vote(2, None, p_a=0.5),
        vote(3, None, failure="refusal"),
    ]
    votes = read_votes(rows, ReadingVotes(), [])
    assert read_votes(list(vote_rows(votes)), ReadingVotes(), []).equals(votes)


def raters_and_warnings(header, cells, *annotators):
    rows = [vote(n, "") | dict(zip(header.split(), cells.split(), strict=True)) for n in range(3)]
    rows, warnings = [{key: row[key] for key in row if key not in ("rater", "winner")} for row in rows], []
    votes = read_votes(rows, ReadingVotes(), warnings, "human", (), annotators)
    return sorted(set(votes["rater"])), " ".join(warnings)


def test_annotators_beside_a_label_column_are_named_and_can_be_chosen():
    assert (
        "ann, bo. If they are annotators, name each with --annotator" in raters_and_warnings("label ann bo", "a a b")[1]
    )
    assert raters_and_warnings("label ann bo", "a a b", "ann", "bo")[0] == ["ann", "bo"]


def test_columns_that_are_not_people_or_use_other_words_are_left_out_by_name():
    header, cells = "ann judge_2 majority gpt4_vote cy", "a b a a left"
    raters, warnings = raters_and_warnings(header, cells)

    assert raters == ["ann", "judge_2"]
    assert all(part in warnings for part in ("majority, gpt4_vote", '"cy"', "a=left", "--annotator"))
    assert raters_and_warnings(header, cells, "majority")[0] == ["majority"]


@pytest.mark.parametrize("header", ["ann", "label"])
def test_numbered_outcomes_ask_for_winners_first(tmp_path, header):
    with pytest.raises(InputError, match=r"csv: say what the words in \w+ mean, for example with --winners a=1,b=2"):
        read(tmp_path, f"prompt_id,model_a,model_b,{header}\n1,x,y,1\n2,x,y,2\n3,x,y,0\n")


def test_a_named_pandas_index_is_a_column():
    frame = pd.DataFrame([vote(7, "a"), vote(7, "b", "old", "new")]).set_index(["prompt_id", "rater"])
    assert read_votes(frame, ReadingVotes(), []).select("prompt_id", "rater").rows() == [("7", "judge")] * 2
