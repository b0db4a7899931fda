"""How often the high end of a measure's interval, which is the one that passes a gate, falls below the truth.

uv run python benchmarks/measure_coverage.py [--runs 2000]
"""

import argparse

import numpy as np
import polars as pl
from scipy.stats import lognorm

from judgekit.stats.quantities import quantile_of, ratio_of_means, ratio_of_quantiles


def table(values):
    ids = [str(n) for n in range(len(values))]
    return pl.DataFrame({"prompt_id": ids, "value": values}).with_columns(cluster=pl.lit(None, pl.String))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=2000)
    runs, random = parser.parse_args().runs, np.random.default_rng(1)
    truths = np.array([lognorm.mean(1)] + [lognorm.ppf(0.95, 1)] * 2)
    print("| prompts | a mean, or a ratio of means | p95 | ratio of p95s |\n| --- | --- | --- | --- |")
    for prompts in (30, 90, 300):
        steady, highs = table(np.ones(prompts)), []
        for _ in range(runs):
            values = random.lognormal(0, 1, prompts)
            ours = table(values)
            found = [
                ratio_of_means(ours, steady),
                quantile_of(ours, 0.95).estimate,
                ratio_of_quantiles(ours, steady, 0.95),
            ]
            highs.append([estimate.high if estimate else np.inf for estimate in found])
        misses = (np.array(highs) < truths).mean(axis=0)
        print(f"| {prompts} | {' | '.join(f'{miss:.1%}' for miss in misses)} |")


if __name__ == "__main__":
    main()
