"""A real Ray cluster of one machine, on loopback."""

import importlib.util
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import cli, need, prefers_good, read_jsonl, spawn

ROOT = Path(__file__).parents[2]


def judge_that_dies_once(messages):
    marks = Path(os.environ["MARKS"])
    (marks / f"worker-{os.getpid()}").touch()
    if "Question 20?" in messages[0]["content"] and not (marks / "died").exists():
        (marks / "died").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(0.02)
    return prefers_good(messages)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if not importlib.util.find_spec("ray"):
        need("the ray extra")
    home = tmp_path_factory.mktemp("ray")
    # Without this file, Ray asks cloud metadata addresses where it is running.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {
        "HOME": str(home),
        "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
        "MARKS": str(home),
        "OPENAI_BASE_URL": f"http://127.0.0.1:{port}/not-the-drivers",
        "PYTHONPATH": str(ROOT),
        "RAY_AUTH_TOKEN": secrets.token_hex(),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to loopback
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    flags = f"start --head --block --port {port} --num-cpus 2 --include-dashboard false --object-store-memory 100000000"
    with (home / "log").open("w") as log:
        command = [sys.executable, "-um", "ray.scripts.scripts", *flags.split(), "--node-ip-address", "127.0.0.1"]
        head = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
    try:
        while "runtime started" not in (home / "log").read_text():
            assert head.poll() is None, (home / "log").read_text()
            time.sleep(0.2)

        def run(*arguments, port=port, code=0, **own):
            process = spawn(*arguments, "--ray", f"127.0.0.1:{port}", "--ray-workers", 2, env=environment | own)
            try:
                errors = process.communicate(timeout=300)[1]
            finally:
                process.kill()
            assert (process.returncode, "Traceback" in errors) == (code, False), errors
            return home

        yield run
    finally:
        head.terminate()
        head.wait()


def outcomes(run, field):
    return [vote[field] for vote in read_jsonl(run / "votes.jsonl")]


def test_a_killed_worker_changes_no_vote(cluster, pair_files, tmp_path):
    marks = cluster(*pair_files(60), "--judge", "python:tests.providers.test_cluster:judge_that_dies_once")
    cli(*pair_files(60)[:-2], "--judge", "python:tests.support:prefers_good", "--out", tmp_path / "alone")
    assert (marks / "died").exists()
    assert len(list(marks.glob("worker-*"))) == 3
    assert outcomes(tmp_path / "run", "winner") == outcomes(tmp_path / "alone", "winner")


def test_a_jurys_workers_call_the_drivers_server(cluster, pair_files, server):
    cluster(*pair_files(4), "--judge", "openai:one", "--judge", "openai:two", OPENAI_BASE_URL=f"{server.url}/v1")
    assert len(server.bodies) == 16


def test_a_wrong_address_fails_at_once(cluster, pair_files, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        cluster(*pair_files(), "--judge", "python:tests.support:prefers_good", port=closed.getsockname()[1], code=3)
    assert "No Ray cluster answers" in (tmp_path / "run/summary.json").read_text()


def test_a_local_model_votes_as_in_one_process_and_shares_its_store(cluster, pair_files, tmp_path, torch_installed):
    arguments = [*pair_files(4), "--judge", "local:distilbert/distilgpt2"]
    cluster(*arguments)
    cli(*pair_files(4)[:-2], *arguments[-2:], "--out", tmp_path / "alone")
    assert outcomes(tmp_path / "run", "p_a") == pytest.approx(outcomes(tmp_path / "alone", "p_a"), abs=1e-4)
    assert cli(*arguments, "--json").json["usage"][0]["calls"] == 0
