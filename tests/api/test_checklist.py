"""What a rerun does with checklists that people have edited."""

import polars as pl
import pytest

import judgekit
from judgekit.formats.writing import write_table
from tests.support import Scripted, all_rounder, answers, read_jsonl


def test_an_edit_to_a_prompts_own_checklist_takes_effect_under_auto(tmp_path):
    for question in ("Is it long?", "Is it short?"):
        rows = answers(["good", "good too"])
        rows[0]["checklist"] = [question]
        judgekit.grade(rows, judge=Scripted(all_rounder), checklist="auto", out=tmp_path)
        assert read_jsonl(tmp_path / "grades.jsonl")[0]["question"] == question
    assert [row["prompt_id"] for row in read_jsonl(tmp_path / "checklists.jsonl")] == ["1"]


def test_a_saved_checklist_that_differs_from_the_prompts_own_is_pointed_out(tmp_path):
    first, second = (
        judgekit.checklist(answers(["x"], checklist=[question]), judge=Scripted(), out=tmp_path / "lists.jsonl")
        for question in ("Is it long?", "Is it short?")
    )
    assert (first.warnings, "keeps its checklists for id 0" in second.warnings[0]) == ([], True)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_adding_a_checklist_keeps_peoples_notes(tmp_path, suffix):
    file, read = tmp_path / f"lists{suffix}", pl.read_csv if suffix == ".csv" else pl.read_excel
    judgekit.checklist(answers("a"), judge=Scripted(all_rounder), out=file)
    write_table(file, read(file).with_columns(notes=pl.lit("approved")))
    judgekit.checklist(answers("ab"), judge=Scripted(all_rounder), out=file)
    assert read(file)["notes"].to_list() == ["approved", None]
