"""What users stored with format 1 opens whole. The files in format_1 were written by that release: never edit them."""

import json
import shutil
from pathlib import Path

import pytest

import judgekit
from tests.support import cli, read_jsonl


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def stored(run):
    return json.loads(Path(run, "summary.json").read_text(encoding="utf-8"))


def test_a_comparison_gives_its_votes_labels_and_failure():
    result = judgekit.winrate("compared", human="compared", anchor="anchor.json")
    assert (
        result.counts.model_dump()
        == stored("compared")["counts"]
        == {"requested": 12, "scored": 11, "failed": 1, "skipped": 0}
    )
    for figure in ("win_rate", "lc_win_rate"):
        assert getattr(result.models[0], figure).value == pytest.approx(
            stored("compared")["models"][0][figure]["value"]
        )
    assert {rater.rater for rater in judgekit.calibrate("compared").people.annotators} == {"first", "second"}
    assert judgekit.calibrate("compared", split="split.json", held_out=True).split.looks == 2


def test_grades_give_their_scores():
    found, before = judgekit.scores("graded").models[0], stored("graded")["models"][0]
    assert found.score.value == pytest.approx(before["score"]["value"])
    assert [item.item for item in found.items] == ["clear", "risky"]


@pytest.mark.parametrize("run", ["compared", "graded", "probed", "drifted", "calibrated"])
def test_every_kind_of_run_is_reported_and_exported(run):
    assert cli("report", run, "--out", "report.html").code == 0
    rows = read_jsonl(next(Path(run).glob("[vg][or]*.jsonl")))
    assert judgekit.export(run, out="rows.csv").rows == len(rows)


def test_the_job_file_runs_from_the_store_without_a_call():
    """Its judge's address has nothing behind it, and the budget allows no call."""
    result = judgekit.run("job.yaml", budget=0)
    assert [(use.calls, use.reused) for use in result.usage] == [(0, 12)]
    assert result.models[0].score.value == pytest.approx(stored("graded")["models"][0]["score"]["value"])


@pytest.mark.parametrize("command", ["winrate", "audit", "label", "report --out r.html", "export --out v.csv"])
def test_a_newer_format_is_refused_with_advice(command):
    manifest = Path("compared/run.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text(encoding="utf-8")) | {"format": 99}))
    ran = cli(*command.split(), "compared")
    assert (ran.code, "written by a newer judgekit" in ran.err, "Upgrade" in ran.err) == (2, True, True)
