"""How often the human-corrected win rate covers people's, on MT-Bench with 100 random labelled pairs a model.

uv run python benchmarks/corrected_coverage.py FOLDER [--draws 500]

FOLDER holds human.jsonl and gpt4_pair.jsonl. A model's opponents are pooled as its baseline.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from judgekit.formats.votes import read_votes
from judgekit.jobs.reading import ReadingVotes
from judgekit.records.tables import PAIR
from judgekit.stats.comparisons import against, combine_orders
from judgekit.stats.corrected import correct
from judgekit.stats.intervals import prompt_mean


def measure(folder, model, draws):
    judge, people = (
        combine_orders(read_votes(folder / f"{name}.jsonl", ReadingVotes(), [])) for name in ("gpt4_pair", "human")
    )
    opponents = sorted({*judge["model_a"], *judge["model_b"]} - {model})
    labels = against(people, opponents)
    rows = against(judge, opponents).join(labels, on=PAIR, how="semi", maintain_order="left")
    truth = labels["score"].mean()
    found = [correct(rows, labels.join(rows.sample(100, seed=seed), on=PAIR, how="semi"), 0.1) for seed in range(draws)]
    by_judge = prompt_mean(rows, pl.col("score"))
    return {
        "people": truth,
        "judge": by_judge.value,
        "judge_covers": by_judge.low <= truth <= by_judge.high,
        "coverage": np.mean([each.estimate.low <= truth <= each.estimate.high for each in found]),
        "width": np.mean([each.estimate.high - each.estimate.low for each in found]),
        "labels_width": np.mean([each.labels_alone.high - each.labels_alone.low for each in found]),
        "called_not_random": np.mean([bool(each.not_random) for each in found]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=500)
    options = parser.parse_args()
    for model in ("gpt-4", "claude-v1", "gpt-3.5-turbo", "vicuna-13b-v1.2", "alpaca-13b", "llama-13b"):
        print(
            model,
            {name: round(float(value), 3) for name, value in measure(options.folder, model, options.draws).items()},
            flush=True,
        )


if __name__ == "__main__":
    main()
