"""Job files with their runs, written by the release of format 1. Never edit the files in format_1_jobs."""

import json
import shutil
from pathlib import Path

import pytest

import judgekit
from tests.support import cli

RUNS = ["jury", "by_items", "stopped_early", "five_levels", "gated", "marked", "unversioned", "searched"]


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("format_1_jobs"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def stored(run):
    return json.loads(Path(run, "summary.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("run", RUNS)
def test_every_run_is_reported(run):
    assert cli("report", run, "--out", "report.html").code == 0


@pytest.mark.parametrize("run", ["jury", "by_items", "stopped_early", "five_levels"])
def test_a_comparison_opens_whole(run):
    result, before = judgekit.winrate(run), stored(run)
    assert (result.rater, result.counts.model_dump()) == (before["rater"], before["counts"])
    assert result.models[0].win_rate.model_dump() == pytest.approx(before["models"][0]["win_rate"])


@pytest.mark.parametrize("run", ["gated", "marked", "unversioned"])
def test_grades_open_whole(run):
    result, before = judgekit.scores(run), stored(run)
    assert result.counts.model_dump() == before["counts"]
    assert result.models[0].score.model_dump() == pytest.approx(before["models"][0]["score"])


@pytest.mark.parametrize(
    ("job", "run"),
    [
        ("jury", "jury"),
        ("by_items", "by_items"),
        ("stopped_early", "stopped_early"),
        ("gated", "gated"),
        ("steps", "marked"),
    ],
)
def test_a_job_runs_again_in_its_own_folder_without_a_call(job, run):
    before = stored(run)
    result = judgekit.run(f"{job}.yaml")
    assert (sum(use.calls for use in result.usage), result.rater) == (0, before["rater"])
    assert result.counts.model_dump() == before["counts"]
    assert result.exit_code == 0


def test_a_trend_knows_that_a_judge_declared_no_version():
    warnings = judgekit.report(["marked", "unversioned"], out="trend.html").warnings
    assert any("Give it a --revision" in warning for warning in warnings)
    assert not any("--revision" in warning for warning in judgekit.report(["jury", "by_items"], out="t.html").warnings)
