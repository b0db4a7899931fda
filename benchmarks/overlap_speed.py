"""Searches a corpus, and one ten times as large, for 5,000 items, and writes each without its matches.

uv run python benchmarks/overlap_speed.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

random = np.random.default_rng(0)
WORDS = np.array(["".join(random.choice(list("abcdefghijklmnop"), random.integers(2, 9))) for _ in range(30_000)])
ZIPF = np.cumsum(1 / np.arange(1, len(WORDS) + 1))


def text(words):
    return " ".join(WORDS[np.searchsorted(ZIPF, random.random(words) * ZIPF[-1])])


def search(folder, megabytes):
    with (folder / "corpus.jsonl").open("w") as corpus:
        while corpus.tell() < megabytes * 10**6:
            planted = items[random.integers(len(items))] if random.random() < 0.01 else ""
            print(json.dumps({"text": f"{text(random.integers(20, 1000))} {planted}"}), file=corpus)
    command = "-m judgekit contamination items.jsonl --corpus corpus.jsonl --cleaned clean.jsonl"
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *command.split()], cwd=folder, stdout=subprocess.DEVNULL)
    _, child.returncode, used = os.wait4(child.pid, 0)
    assert not child.returncode
    return time.perf_counter() - start, used.ru_maxrss / 1024


with tempfile.TemporaryDirectory() as name:
    items = [text(40) for _ in range(5000)]
    (Path(name) / "items.jsonl").write_text("".join(json.dumps({"prompt": item}) + "\n" for item in items))
    (short, small), (long, large) = (search(Path(name), megabytes) for megabytes in (30, 300))
print(f"{270 / (long - short):.1f} MB a second; {small:.0f} MB for 30, and {large / small:.2f} times that for 300")
