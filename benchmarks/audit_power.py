"""How often the audit finds one planted bias in 300 pairs, and how often it accuses a fair judge.

uv run python benchmarks/audit_power.py [--runs 200]
"""

import argparse
from itertools import combinations

import numpy as np
import polars as pl
from scipy.special import expit

import judgekit

MODELS = np.array(["own", "p", "q", "r"])
STRENGTH = np.array([0.7, 0.5, 0.0, -0.7])
PROMPTS = 50
"""Each has all six pairs of four models."""
PLANTED = {
    "position": "1 log-odds for the first slot",
    "verbosity": "1 log-odds for the longer answer",
    "formatting": "1.25 log-odds for the more formatted answer",
    "self_preference": "2 log-odds for its own answers",
    "cycles": "3 log-odds round one loop of three models",
    "failures": "a fifth of one model's comparisons fail",
}


def simulate(seed, bias=None, sharpness=1.0):
    """A judge's votes in both orders, and one person's label on each pair. Better answers tend to be longer."""
    random = np.random.default_rng(seed)
    quality = STRENGTH + random.normal(0, 1, (PROMPTS, 4))
    length = np.round(np.exp(6 + 0.1 * quality + random.normal(0, 0.5, quality.shape)))
    bold = random.integers(0, 6, quality.shape)
    pairs = np.array([(prompt, a, b) for prompt in range(PROMPTS) for a, b in combinations(range(4), 2)])

    def votes(prompt, a, b, rater, bias, sharpness):
        loop = np.where((a > 0) & (b > 0), np.where((b - a) % 3 == 1, 1, -1), 0)
        push = {
            "position": 1.0,
            "verbosity": np.sign(length[prompt, a] - length[prompt, b]),
            "formatting": 1.25 * np.sign(bold[prompt, a] - bold[prompt, b]),
            "self_preference": 2.0 * ((a == 0) * 1 - (b == 0)),
            "cycles": 3.0 * loop,
        }.get(bias, 0)
        won = random.random(len(a)) < expit(sharpness * (quality[prompt, a] - quality[prompt, b]) + push)
        failing = 0.01 + 0.1 * (bias == "failures") * ((a == 3) | (b == 3))
        failed = (rater == "judge") & (random.random(len(a)) < failing)
        columns = {"prompt_id": prompt, "rater": rater, "winner": np.where(failed, "", np.where(won, "a", "b"))}
        for side, model in (("a", a), ("b", b)):
            counts = {"length": length[prompt, model], "bold": bold[prompt, model], "headers": 0, "lists": 0}
            columns |= {f"{name}_{side}": value for name, value in {"model": MODELS[model], **counts}.items()}
        return pl.DataFrame(columns)

    both_orders = np.concatenate([pairs, pairs[:, [0, 2, 1]]])
    return votes(*both_orders.T, "judge", bias, sharpness), votes(*pairs.T, "person", None, 1.0)


def accusations(seed, bias=None, sharpness=1.0):
    votes, labels = simulate(seed, bias, sharpness)
    findings = judgekit.audit(votes, human=labels, own_model="own").judges[0].findings
    return {finding.name for finding in findings if finding.status == "biased"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    for bias, planted in PLANTED.items():
        print(
            f"{bias} ({planted}): found in {np.mean([bias in accusations(n, bias) for n in range(runs)]):.1%}",
            flush=True,
        )
    for sharpness in (1.0, 2.0):
        accused = [accusations(seed, None, sharpness) for seed in range(3 * runs)]
        names = {name: sum(name in found for found in accused) for name in PLANTED}
        print(
            f"fair, {sharpness:g} times as sharp as people: accused in {np.mean([*map(bool, accused)]):.1%} {names}",
            flush=True,
        )


if __name__ == "__main__":
    main()
