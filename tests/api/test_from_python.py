"""Commands as Python functions: data in memory, no folder, and options that are checked before any call."""

import inspect
import json
import pickle

import datasets
import pandas as pd
import polars as pl
import pytest

import judgekit
from judgekit import InputError
from tests.support import Scripted, all_rounder, answers, cli, ticks_named, vote, write_jsonl

RUBRIC = {"name": "mine", "items": [{"id": "right", "question": "Right?"}, {"id": "short", "question": "Short?"}]}
ROWS = [
    {"prompt_id": "a", "prompt": "Why?", "response": "right short", "tenant": "acme", "seconds": 1.5},
    {"prompt_id": "b", "prompt": "How?", "response": "short", "tenant": "zeta", "seconds": 2},
]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        iter,
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        datasets.Dataset.from_list,
        lambda rows: datasets.Dataset.from_list(rows).with_format("numpy"),
        lambda rows: datasets.Dataset.from_list(rows).to_iterable_dataset(),
        lambda rows: [datasets.Dataset.from_list(rows)],
    ],
)
def test_any_table_is_graded_and_comes_back_with_its_own_columns(wrap, tmp_path):
    examples = judgekit.grade(wrap(ROWS), judge=ticks_named, rubric=RUBRIC).examples()
    assert examples.select("prompt_id", "response", "score", "failure", "item_right", "tenant", "seconds").rows() == [
        ("a", "right short", 1, None, 1, "acme", 1.5),
        ("b", "short", 0.5, None, 0, "zeta", 2),
    ]
    assert examples["item_right_explanation"].to_list() == ["Seen.", "Seen."]
    assert not list(tmp_path.iterdir())


def test_a_dataset_with_splits_is_refused():
    with pytest.raises(InputError, match="has the splits test; give one"):
        judgekit.grade(datasets.DatasetDict(test=datasets.Dataset.from_list(ROWS)), judge=ticks_named)


def test_no_command_writes_anything_without_out(tmp_path):
    new, old, prompts = answers(["good", "good too"]), answers(["poor", "poor too"]), [{"prompt": "Why?"}]
    sheet = [{"prompt": f"Q{n}", "response_a": "good", "response_b": "poor", "winner": "a"} for n in range(3)]
    results = [
        judgekit.compare(new, baseline=old, judge=all_rounder, checklist="auto"),
        judgekit.probe(new, judge=all_rounder),
        judgekit.calibrate(human=sheet, judge=all_rounder),
        judgekit.generate(prompts, model=all_rounder),
        judgekit.checklist(prompts, judge=all_rounder),
    ]
    assert [(result.out, result.examples().is_empty()) for result in results] == [(None, False)] * 5
    assert not list(tmp_path.iterdir())


def test_the_command_line_and_job_files_still_need_out(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", ROWS)
    (tmp_path / "job.yaml").write_text("command: grade\nresponses: a.jsonl\njudge: openai:m\n")
    assert cli("grade", "a.jsonl", "--judge", "openai:m").code == 2
    assert '"out" is missing' in cli("run", "job.yaml").err


def test_examples_survive_a_run_folder_and_pickling_but_are_no_part_of_the_result(tmp_path):
    result = judgekit.grade(ROWS, judge=ticks_named, rubric=RUBRIC, out="run")
    assert judgekit.scores("run").examples().equals(result.examples())
    assert pickle.loads(pickle.dumps(result)).examples().equals(result.examples())
    stored = type(result).model_validate(json.loads((tmp_path / "run/summary.json").read_text()))
    assert stored == result
    with pytest.raises(InputError, match="holds no examples"):
        stored.examples()


def test_a_comparisons_examples_have_both_answers_and_both_explanations():
    prompts = [{"prompt_id": n, "prompt": f"Question {n}?", "tenant": "acme"} for n in range(3)]
    result = judgekit.compare(
        answers(["good", "poor"]), baseline=answers(["poor", "good"]), judge=Scripted(), prompts=prompts
    )
    columns = ["model", "response_a", "response_b", "score", "failure", "explanation", "explanation_swapped", "tenant"]
    assert result.examples().sort("prompt_id").select(columns).rows() == [
        ("candidate", "good", "poor", 1, None, "[[A]]", "[[B]]", "acme"),
        ("candidate", "poor", "good", 0, None, "[[B]]", "[[A]]", "acme"),
        ("candidate", None, None, None, "skipped", None, None, None),
    ]


def test_a_file_of_grades_keeps_its_own_columns():
    grades = [{"prompt_id": n, "score": n % 2, "tenant": "acme"} for n in range(2)]
    assert judgekit.scores(grades).examples()["tenant"].to_list() == ["acme", "acme"]


def test_generated_answers_keep_their_prompts_own_columns():
    answered = judgekit.generate([{"prompt": "Why?", "tenant": "acme"}], model=all_rounder).examples()
    assert judgekit.grade(answered, judge=all_rounder).examples()["tenant"].to_list() == ["acme"]


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("grade", {"levels": 5}, "levels would have no effect"),
        ("grade", {"fail_undr": 0.5}, 'Did you mean "fail_under"'),
        ("grade", {"seed": 1}, "seed would have no effect"),
        ("grade", {"base_url": "http://127.0.0.1:9"}, "base_url would have no effect"),
        ("grade", {"batch_size": 5}, "batch_size would have no effect"),
        ("grade", {"length_unit": "words"}, "length_unit would have no effect"),
        ("compare", {"jury": "mean"}, "jury would have no effect"),
        ("compare", {"annotator": "x"}, "annotator would have no effect"),
        ("compare", {"rubric": "code"}, "needs --by-items"),
        ("compare", {"by_items": True, "rubric": "code", "levels": 5}, "levels would have no effect"),
    ],
)
def test_an_option_that_would_have_no_effect_is_refused_before_any_call(command, options, message):
    judge, baseline = Scripted(), {"baseline": answers(["other"])} if command == "compare" else {}
    with pytest.raises(InputError, match=message):
        getattr(judgekit, command)(answers(["one"]), judge=judge, **baseline, **options)
    assert not judge.seen


def test_a_judges_own_setting_that_would_have_no_effect_is_refused():
    with pytest.raises(InputError, match=r"judge\.levels would have no effect"):
        judgekit.grade(ROWS, judge=judgekit.Judge(model=ticks_named, levels=5))


def test_a_key_beside_steps_must_be_of_use_to_one_of_them(tmp_path):
    write_jsonl(tmp_path / "new.jsonl", answers(["good", "poor"]))
    write_jsonl(tmp_path / "old.jsonl", answers(["poor", "good"]))
    start = (
        "judge: python:tests.support:all_rounder\nlevels: 5\nsteps:\n- {command: grade, responses: new.jsonl, out: g}\n"
    )
    (tmp_path / "job.yaml").write_text(start)
    assert 'no step takes "levels"' in cli("run", "job.yaml").err
    start += "- {command: compare, candidates: new.jsonl, baseline: old.jsonl, out: c}\n"
    (tmp_path / "job.yaml").write_text(start)
    assert cli("run", "job.yaml").code == 0
    (tmp_path / "job.yaml").write_text(start + "seed: 3\n")
    assert "seed would have no effect on any step" in cli("run", "job.yaml").err


@pytest.mark.parametrize(
    "flags", [["--fail-under", 0.9, "--fail-under", 0.1], ["--fail-under=0.9", "--fail-under=0.1"]]
)
def test_repeating_an_option_that_takes_one_value_is_an_error(tmp_path, flags):
    write_jsonl(tmp_path / "g.jsonl", [{"prompt_id": n, "score": n % 2} for n in range(100)])
    ran = cli("scores", "g.jsonl", *flags, "--json")
    assert (ran.code, ran.json["error"]) == (2, "--fail-under takes one value, and is given 2 times. Keep one.")


def test_a_job_file_cannot_spell_one_key_in_two_ways(tmp_path):
    (tmp_path / "job.yaml").write_text("command: scores\ngrades: g.csv\nfail_under: 0.9\nfail-under: 0.1\n")
    assert "is given twice" in cli("run", "job.yaml").err


def test_a_function_shows_its_options_to_a_notebook():
    parameters = inspect.signature(judgekit.grade).parameters
    assert (next(iter(parameters)), parameters["max_failed"].default) == ("responses", 0.05)
    assert "fail_under: Exit with 1 unless" in judgekit.grade.__doc__


def test_an_input_is_opened_once_even_with_own_headers(tmp_path, monkeypatch):
    from judgekit.formats import json_rows

    read, opened = json_rows.read_json, []
    monkeypatch.setattr(json_rows, "read_json", lambda path: opened.append(path.name) or read(path))
    for name, text in (("new", "good"), ("old", "poor")):
        write_jsonl(tmp_path / f"{name}.jsonl", [{"Ask": f"Why {n}?", "response": text} for n in range(2)])
    write_jsonl(tmp_path / "labels.jsonl", [vote(None, "a", Ask="Why 0?")])
    judgekit.compare("new.jsonl", baseline="old.jsonl", human="labels.jsonl", judge=Scripted(), columns="prompt=Ask")
    assert sorted(opened) == ["labels.jsonl", "new.jsonl", "old.jsonl"]
