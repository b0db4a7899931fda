"""Runs the manual's examples in order, with a scripted server in place of the hosted models."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.support import all_rounder, cli, write_jsonl

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
PAGES = ["docs/release-gate.md", "docs/grading.md", "docs/reports.md"]


@pytest.fixture
def workspace(tmp_path, monkeypatch, server):
    shutil.copytree(ROOT / "examples" / "release-gate", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    server.script = lambda body: all_rounder([{"content": body.get("system", "")}, *body["messages"]])
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    prompts = [line.split(",", 2) for line in Path("prompts.csv").read_text().splitlines()[1:]]
    for model, every in (("new", 4), ("old", 2), ("mine", 3)):
        rows = [
            {"prompt_id": name, "prompt": text.strip('"'), "response": f"{'good' if n % every else 'poor'} {model * n}"}
            for n, (name, _, text) in enumerate(prompts)
        ]
        write_jsonl(tmp_path / f"{model}.jsonl", rows)


@pytest.mark.parametrize("page", PAGES)
def test_examples_run_as_written(page, workspace):
    ran = 0
    for language, title, text in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, {})
        for line in text.splitlines() if language == "sh" else ():
            if line.startswith("judgekit ") and not line.startswith("judgekit label "):  # that one waits for people
                result = cli(*shlex.split(line, comments=True)[1:])
                assert result.code == (1 if "# exits with 1" in line else 0), f"{line}\n{result.out}{result.err}"
                ran += 1
    assert ran


def test_the_failing_gate_names_what_got_worse_and_a_fix_pays_only_for_the_change(workspace, server):
    failed = cli("run", "gate.yaml")
    assert "Gate not passed (regressed)" in failed.out
    assert "next_step" in failed.out
    assert 'type="regressed"' in Path("runs/junit.xml").read_text()
    assert "What got worse" in Path("runs/summary.md").read_text()
    assert len(server.bodies) == 4 * 60

    Path("candidate.txt").write_text("Be brief.")
    assert cli("run", "gate.yaml").code == 0
    assert len(server.bodies) == 6 * 60
    assert "<failure" not in Path("runs/junit.xml").read_text()
