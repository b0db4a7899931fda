"""Rubric items that code checks."""

import json
import sys

import pytest

import judgekit
from judgekit import Grader, InputError
from tests.support import Scripted, answers, cli, item_ids, read_jsonl, ticks_named, write_jsonl

BACKTRACKS = "^(a+)+$"
NO_EMAIL = {"id": "no_email", "must_pass": True, "check": {"not_regex": r"\S+@\S+"}}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rubric(*items):
    return {"name": "mine", "items": list(items)}


def checked(check, response, **fields):
    return Grader(rubric=rubric({"id": "it", "check": check})).grade("Why?", response, **fields)


@pytest.mark.parametrize(
    ("check", "passes", "fails"),
    [
        ({"contains": ["a", "b"]}, "b a", "a"),
        ({"contains": "É", "ignore_case": True}, "e\u0301", "e"),
        ({"not_contains": ["a", "b"]}, "c", "b"),
        ({"equals": ["yes", 42]}, " 42\n", "yes!"),
        ({"not_equals": "no"}, "not so", "no"),
        ({"regex": r"^\d+$"}, "12\n", "1 2"),
        ({"not_regex": "secret", "ignore_case": True}, "", "SECRET"),
        ("json", "null", "NaN"),
        ({"valid_json": True}, "[]", "[" * 100_000),
        ({"json_schema": {"required": ["a"]}}, '{"a": 1}', "{}"),
        ({"json_schema": {"properties": {404: {"type": "string"}}}}, '{"404": ""}', '{"404": 1}'),
        ({"json_schema": {"items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "number"}}}}, "[1]", '["1"]'),
        ({"min_length": 2, "max_length": 3}, "abc", "abcd"),
        ({"min_words": 2, "max_words": 2}, "a b", "ab"),
        ({"python": "keyword:iskeyword"}, "if", "iff"),
        (str.isdigit, "1", "a"),
        (bool, "a", ""),
    ],
    ids=lambda value: str(value)[:20].partition(" at ")[0],
)
def test_each_kind_of_check_needs_no_judge(check, passes, fails):
    assert (checked(check, passes).score, checked(check, fails).score) == (1, 0)


def test_a_function_gets_what_it_names_and_may_give_a_share_and_a_reason():
    def cites(response, context, reference):
        return 0.25, f"{response} {context} {reference}"

    item = checked(cites, "So.", context="Source.", reference="Key.").items["it"]
    assert (item.score, item.explanation) == (0.25, "So. Source. Key.")


@pytest.mark.parametrize(
    ("check", "detail"),
    [(lambda _: 1 / 0, "ZeroDivisionError"), (lambda _: sys.exit(0), "SystemExit"), (lambda _: None, "returned None")],
)
def test_a_check_that_goes_wrong_is_a_named_failure(check, detail, tmp_path):
    failure = checked(check, "So.").failure
    assert failure.reason == "check_error"
    assert '"it"' in failure.detail
    assert detail in failure.detail
    with pytest.raises(judgekit.IncompleteError):
        judgekit.grade(answers(["So."]), rubric=rubric({"id": "it", "check": check}), out="run")
    assert read_jsonl(tmp_path / "run/failures.jsonl")[0]["reason"] == "check_error"


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({}, "a check needs one of"),
        (None, "check has no value"),
        ({"contain": "a"}, "contain"),
        ({"regex": "("}, "can't be used"),
        ({"regex": "a(?=b)"}, "need a Python check"),
        ({"regex": "((a{999}){999}){999}"}, "can't be used"),
        ({"json_schema": {"type": "objekt"}}, "JSON Schema is wrong"),
        ({"json_schema": {"$schema": []}}, "JSON Schema is wrong"),
        ({"json_schema": {"items": {"$ref": "#/$defs/absent"}}}, "has no"),
        ({"json_schema": {"$ref": "other.json"}}, "only refer to itself"),
        ({"json_schema": {"patternProperties": {BACKTRACKS: {}}}}, "not supported"),
        ({"python": "absent_module:check"}, "can't be imported"),
        (lambda response, tenant: True, "can't be called"),
    ],
)
def test_a_check_that_cannot_work_is_refused_before_any_call(check, message):
    judge = Scripted(ticks_named)
    with pytest.raises(InputError, match=message):
        judgekit.grade(answers(["So."]), judge=judge, rubric=rubric("Is it?", {"id": "it", "check": check}))
    assert not judge.seen


@pytest.mark.parametrize(
    "schema",
    [
        {"additionalProperties": {"pattern": BACKTRACKS}},
        {"propertyNames": {"pattern": BACKTRACKS}},
        {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "additionalProperties": {"$ref": "#"},
            "pattern": BACKTRACKS,
        },
        {"additionalProperties": {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": BACKTRACKS}},
    ],
)
def test_no_pattern_hangs(schema):
    long = "a" * 200_000 + "!"
    assert checked({"regex": BACKTRACKS}, long).score == 0
    assert checked({"json_schema": schema}, json.dumps({long: long})).score == 0


def test_a_schema_that_branches_without_end_runs_out_of_time(monkeypatch):
    monkeypatch.setattr("judgekit.judging.code_checks.SECONDS_FOR_A_SCHEMA", 0.1)
    schema = {"allOf": [{"items": {"$ref": "#"}}] * 2}
    assert "took over" in checked({"json_schema": schema}, "[" * 40 + "]" * 40).failure.detail


def test_numbers_in_a_schema_stay_numbers_however_they_are_typed(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "items: [{id: 1.10, check: {json_schema: {enum: [0.50, '0.70'], maximum: 1e3}}}]"
    )
    grades = Grader(rubric="mine.yaml").grade_many(answers(["0.5", '"0.70"', "0.7"]))
    assert [graded.items["1.10"].passed for graded in grades] == [True, True, False]


def test_checks_mix_with_questions_and_changing_one_costs_no_call():
    judge, question = Scripted(ticks_named), {"id": "right", "question": "Is it right?", "weight": 3}
    rows = answers(["right", "right a@b.example"])
    result = judgekit.grade(rows, judge=judge, rubric=rubric(question, NO_EMAIL), out="run")
    assert (result.examples()["score"].to_list(), result.exit_code) == ([1, 0.75], 1)
    assert item_ids([{"content": judge.seen[0]}]) == ["right"]
    assert judgekit.scores("run").exit_code == 1
    looser = NO_EMAIL | {"check": {"not_contains": "password"}}
    assert judgekit.grade(rows, judge=judge, rubric=rubric(question, looser), out="run").exit_code == 0
    assert len(judge.seen) == 2


def test_checks_alone_grade_and_compare_on_the_command_line(tmp_path):
    (tmp_path / "mine.yaml").write_text(json.dumps(rubric(NO_EMAIL)))
    write_jsonl(tmp_path / "new.jsonl", answers(["So."] * 12))
    write_jsonl(tmp_path / "old.jsonl", answers(["a@b.example"] * 12))
    grade = ["grade", "new.jsonl", "--rubric", "mine.yaml", "--out", "graded"]
    assert "No call is needed" in cli(*grade, "--dry-run").out
    graded = cli(*grade, "--json")
    assert graded.json["models"][0]["score"]["value"] == 1
    assert "Check the judge" not in graded.out
    compare = ["compare", "new.jsonl", "--baseline", "old.jsonl", "--out", "compared"]
    assert '"judge" is missing' in cli(*compare).err
    assert "judge is needed" in cli(*compare, "--by-items", "--rubric", "helpfulness").err
    assert cli(*compare, "--by-items", "--rubric", "mine.yaml", "--dry-run").code == 0
    compared = cli(*compare, "--by-items", "--rubric", "mine.yaml", "--fail-under", "0.5", "--gate-on", "raw")
    assert (compared.code, "shown first" in compared.out) == (0, False)
    for command in (["winrate", "compared"], ["scores", "compared"], ["report", "compared", "--out", "page.html"]):
        assert cli(*command).code in (0, 1)


def test_a_checklist_may_hold_a_plain_check():
    assert Grader().grade("Why?", "So.", checklist=[{"check": {"contains": "So"}}]).score == 1


@pytest.fixture
def marks_its_import(tmp_path, monkeypatch):
    """A check whose module leaves a file behind when it is imported."""
    (tmp_path / "marking.py").write_text("open('imported', 'w').close()\ndef check(response): return True")
    monkeypatch.syspath_prepend(tmp_path)
    yield {"id": "it", "check": {"python": "marking:check"}}
    sys.modules.pop("marking", None)
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("source", ["responses", "prompts", "checklist", "the run's checklists"])
def test_a_python_check_never_comes_from_data(source, marks_its_import, tmp_path):
    data, plain = answers(["So."], checklist=[marks_its_import]), answers(["So."])
    options = {"responses": plain, source: write_jsonl(tmp_path / "data.jsonl", data)}
    if source == "the run's checklists":
        judgekit.grade(plain, judge=Scripted("[[7]]"), out="run")
        write_jsonl(tmp_path / "run/checklists.jsonl", data)
        options = {"responses": plain, "checklist": "auto", "out": "run"}
    with pytest.raises(InputError, match="never from data"):
        judgekit.grade(judge=Scripted(ticks_named), **options)


def test_opening_a_run_never_imports_its_checks(marks_its_import, tmp_path):
    judgekit.grade(answers(["if"]), rubric=rubric({"id": "it", "check": {"python": "keyword:iskeyword"}}), out="run")
    manifest = tmp_path / "run/run.json"
    assert "keyword:iskeyword" in manifest.read_text()
    manifest.write_text(manifest.read_text().replace("keyword:iskeyword", "marking:check"))
    assert cli("scores", "run").code == cli("report", "run", "--out", "page.html").code == 0
    assert cli("drift", "run", "--out", "again").code == 2
