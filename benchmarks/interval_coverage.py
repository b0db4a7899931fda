"""How often the intervals of the raw win rate, the paired difference and the ratings hold a known answer.

uv run python benchmarks/interval_coverage.py [--runs 2000]
"""

import argparse

import numpy as np
from scipy.special import expit

from judgekit.stats.bradley_terry import BradleyTerry, Games
from judgekit.stats.intervals import DIFFERENCE, RATE, critical_value, ratio

STRENGTH = np.array([1.0, 0.5, 0.1, -0.2, -0.5, -0.9])


def two_orders(random, lead, soft):
    """A prompt's score from two judgments that share its lead: their mean, or a tie unless they agree."""
    if soft:
        return expit(lead + random.normal(0, 0.7, (2, len(lead)))).mean(axis=0)
    return (random.random((2, len(lead))) < expit(lead)).mean(axis=0)


def win_rate(random, prompts, strength, soft):
    return two_orders(random, strength + random.normal(0, 1.5, prompts), soft)


def difference(random, prompts, strength, soft):
    ease = random.normal(0, 1.5, prompts)
    first, second = (
        two_orders(random, ease + s + random.normal(0, 0.7, prompts), soft) for s in (strength, strength - 0.3)
    )
    return first - second


def mean_coverage(draw, bounds, prompts, runs, *setting):
    random = np.random.default_rng(0)
    truth = draw(random, 2_000_000, *setting).mean()
    found = [ratio(draw(random, prompts, *setting), np.ones(prompts), bounds) for _ in range(runs)]
    return np.mean([estimate.low <= truth <= estimate.high for estimate in found])


def battles(random, prompts, each, styled):
    """Games of one prompt share each model's form on it. The last model writes the longest answers."""
    models, prompt = len(STRENGTH), np.repeat(np.arange(prompts), each)
    a = random.integers(models, size=len(prompt))
    b = (a + random.integers(1, models, size=len(prompt))) % models
    form, length = (
        STRENGTH + random.normal(0, 0.8, (prompts, models)),
        random.lognormal(np.arange(models) / 5, 0.5, (prompts, models)),
    )
    gap = (length[prompt, a] - length[prompt, b]) / (length[prompt, a] + length[prompt, b])
    score = two_orders(random, form[prompt, a] - form[prompt, b] + styled * gap, soft=False)
    return Games(models, a, b, score, np.ones(len(a)), gap[None][: int(styled)]), prompt


def rating_coverage(prompts, runs, each, styled, resamples=0):
    """Each model's coverage. The known answer is the fit to 400,000 prompts."""
    random, models = np.random.default_rng(0), len(STRENGTH)
    truth, covered = BradleyTerry(battles(random, 400_000, each, styled)[0]).parameters[:models], []
    for run in range(runs):
        games, prompt = battles(random, prompts, each, styled)
        fit = BradleyTerry(games)
        errors = np.sqrt(np.diag(fit.bootstrap(prompt, resamples, run) if resamples else fit.sandwich(prompt)))
        t = [critical_value(len(set(prompt[(games.a == n) | (games.b == n)]))) for n in range(models)]
        covered.append(np.abs(fit.parameters[:models] - truth) <= t * errors[:models])
    return np.mean(covered, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    settings = [(strength, soft) for strength in (-3, -1, 0.5) for soft in (False, True)]
    for prompts in (50, 200, 805):
        rows = {
            "win rate": [mean_coverage(win_rate, RATE, prompts, runs, *setting) for setting in settings],
            "paired difference": [
                mean_coverage(difference, DIFFERENCE, prompts, runs, *setting) for setting in settings
            ],
            "rating, sandwich": [rating_coverage(prompts, runs, each, styled) for each in (2, 10) for styled in (0, 1)],
        }
        if prompts == 200:
            rows["rating, bootstrap"] = rating_coverage(prompts, runs // 2, 10, 0, resamples=100)
        for name, found in rows.items():
            print(
                f"{prompts} prompts, {name}: mean {np.mean(found):.1%}, {np.min(found):.1%} to {np.max(found):.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
