"""Replays AlpacaEval's votes in random orders, with the looks that --stop-early takes.

python benchmarks/stop_early.py FOLDER_OF_REFERENCE_DATA
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from judgekit.stats.sequential import anytime_interval, looks

MODELS = ("FuseChat-Gemma-2-9B-Instruct", "FuseChat-Llama-3.1-8B-Instruct")
RUNS = 400


def stop(outcomes, threshold):
    for done in looks(len(outcomes)):
        found = anytime_interval(outcomes[:done])
        if found.low >= threshold or found.high < threshold:
            return done
    return None


votes, random = pl.read_csv(Path(sys.argv[1]) / "alpacaeval" / "votes.csv.gz"), np.random.default_rng(0)
for model in MODELS:
    outcomes = votes.filter(model_a=model)["p_a"].drop_nulls().to_numpy()
    stops = [stop(random.permutation(outcomes), 0.5) or len(outcomes) for _ in range(RUNS)]
    shuffled, drawn = (
        np.mean([bool(stop(random.choice(outcomes, len(outcomes), replace), outcomes.mean())) for _ in range(RUNS)])
        for replace in (False, True)
    )
    print(
        f"{model}: median stop {np.median(stops):.0f} of {len(outcomes)}; decided at the true rate in "
        f"{shuffled:.1%} of shuffles and {drawn:.1%} of fresh draws"
    )
