"""Times `rank` on a million votes among 100 models, from a data frame to ratings with intervals.

    uv run python benchmarks/rank_speed.py [--peer "PYTHON run_bt.py arena"]

The peer's command must print `RESULT {"second": {"wall_s": ...}}` and take `--style`. Each side runs in its own
process, and neither side's imports are timed.
"""

import argparse
import json
import resource
import shlex
import subprocess
import sys
import time

import numpy as np
import polars as pl

VOTES, MODELS = 1_000_000, 100


def battles(style):
    random = np.random.default_rng(0)
    strength = random.normal(0, 0.6, MODELS)
    a = random.integers(MODELS, size=VOTES)
    b = (a + random.integers(1, MODELS, size=VOTES)) % MODELS
    lead, columns = strength[a] - strength[b], {}
    for name, typical, effect in [
        ("length", 900, 0.9),
        ("headers", 2, 0.2),
        ("lists", 6, 0.1),
        ("bold", 4, -0.1),
    ] * style:
        ours, theirs = random.geometric(1 / typical, (2, VOTES)) - 1
        lead += effect * (ours - theirs) / np.maximum(ours + theirs, 1)
        columns |= {f"{name}_a": ours, f"{name}_b": theirs}
    outcome = np.where(random.random(VOTES) < 0.15, 2, random.random(VOTES) > 1 / (1 + np.exp(-lead)))
    names, winners = pl.Series([f"m{n:03}" for n in range(MODELS)]), pl.Series(["model_a", "model_b", "tie"])
    return pl.DataFrame({"model_a": names[a], "model_b": names[b], "winner": winners[outcome], **columns}), strength


def ours(style):
    from judgekit import rank

    votes, strength = battles(style)
    times = []
    for _ in range(2):
        start = time.perf_counter()
        result = rank(votes, control="style" if style else None)
        times.append(time.perf_counter() - start)
    ratings = [model.rating.value for model in sorted(result.models, key=lambda model: model.model)]
    found = {"second": {"wall_s": times[1]}, "corr_with_truth": np.corrcoef(ratings, strength)[0, 1]}
    print("RESULT", json.dumps(found | {"rss_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024}))


def measured(command):
    return json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("RESULT")[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer")
    parser.add_argument("--alone", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--style", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.alone:
        ours(options.style)
        return
    for flags in ([], ["--style"]):
        we = measured([sys.executable, __file__, "--alone", *flags])
        seconds = we["second"]["wall_s"]
        line = f"{'style' if flags else 'plain'}: {seconds:.2f} s, {we['rss_mb']} MB, r = {we['corr_with_truth']:.4f}"
        if options.peer:
            theirs = measured([*shlex.split(options.peer), *flags])["second"]["wall_s"]
            line += f"; peer {theirs:.2f} s; {theirs / seconds:.1f} times faster"
        print(line, flush=True)


if __name__ == "__main__":
    main()
