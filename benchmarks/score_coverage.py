"""How often the intervals of weighted rubrics' scores hold a known answer, and how often an equal candidate "fell".

uv run python benchmarks/score_coverage.py [scores] [falls] [--runs 1000]
"""

import argparse
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from judgekit.records.tables import GRADES, completed
from judgekit.stats.falls import clear_falls
from judgekit.stats.intervals import DIFFERENCE, prompt_mean
from judgekit.stats.paired import score_changes
from judgekit.stats.scores import Scorer

MODELS = ("new", "old")


@dataclass(frozen=True)
class Rubric:
    """One item of credit, worth 1, and one fault. The baseline fires the fault a quarter as often as the candidate."""

    shared: bool
    cost: float
    rate: float
    asked: float = 1.0
    """The share of prompts that have the fault."""
    credit: tuple[float, float] = (1.2, 1.1)
    """A beta distribution. This one has a mean of 0.52 and a deviation of 0.27."""
    loses_credit: bool = False
    """Whether an answer with the fault also earns nothing."""

    def rate_of(self, model):
        return self.rate if model == "new" else self.rate / 4

    def truth(self, model):
        credit, fires = self.credit[0] / sum(self.credit), self.asked * self.rate_of(model)
        return credit - fires * (self.cost + credit * self.loses_credit)

    def grades(self, random, prompts):
        """Both models earn the same credit on 30% of the prompts."""
        ids = pl.Series(np.arange(prompts)).cast(pl.String)
        is_asked, common = random.random(prompts) < self.asked, random.beta(*self.credit, prompts)
        fault = pl.lit("fault") if self.shared else "fault of " + pl.col("prompt_id")
        tables = []
        for model in MODELS:
            fired = is_asked & (random.random(prompts) < self.rate_of(model))
            credit = np.where(random.random(prompts) < 0.3, common, random.beta(*self.credit, prompts))
            answers = pl.DataFrame({"prompt_id": ids, "model": model, "score": credit * ~(fired & self.loses_credit)})
            tables.append(answers.with_columns(item=pl.lit("credit"), weight=1.0))
            faults = answers.with_columns(score=pl.Series(fired * 1.0), item=fault, weight=-float(self.cost))
            tables.append(faults.filter(is_asked))
        return completed(pl.concat(tables).with_columns(turn=1, sample=0, rater=pl.lit("judge")), GRADES)


NEAR_THE_TOP = (9.5, 0.5)
RUBRICS = {
    "shared, costs 1, fires in 3%": Rubric(True, 1, 0.03),
    "shared, costs 5, fires in 1%": Rubric(True, 5, 0.01),
    "shared, costs 5, fires in 5%": Rubric(True, 5, 0.05),
    "shared, costs 1 and all credit, fires in 2%, other scores near 1": Rubric(True, 1, 0.02, 1, NEAR_THE_TOP, True),
    "own, on every prompt, costs 0.3, fires in 10%": Rubric(False, 0.3, 0.1),
    "own, on every prompt, costs 1, fires in 2%": Rubric(False, 1, 0.02),
    "own, on 5% of prompts, costs 5, fires in 2% of those": Rubric(False, 5, 0.02, 0.05),
    "own, on 20% of prompts, costs 2, fires in 5% of those": Rubric(False, 2, 0.05, 0.2),
    "own, on every prompt, costs 2, fires in 5%": Rubric(False, 2, 0.05),
    "own, on every prompt, costs 5, fires in 1%": Rubric(False, 5, 0.01),
}


def bootstrap_width(random, values):
    means = values[random.integers(len(values), size=(1000, len(values)))].mean(axis=1)
    return np.ptp(np.quantile(means, [0.025, 0.975]))


def samples(random, rubric, prompts):
    """The candidate's scores and its changes. For speed, several samples are scored together and then cut apart."""
    together = max(2000 // prompts, 1)
    while True:
        scorer = Scorer(rubric.grades(random, together * prompts), "old")
        new, old = (scorer.answers.filter(model=model) for model in MODELS)
        for tables in zip(new.iter_slices(prompts), score_changes(new, old).iter_slices(prompts), strict=True):
            yield scorer, tables


def measure(rubric, prompts, runs):
    """Coverage, and mean width over the percentile bootstrap's. Each has the score's and then the difference's."""
    random = np.random.default_rng(0)
    truths = (rubric.truth("new"), rubric.truth("new") - rubric.truth("old"))
    covered, widths, bootstrap_widths = np.zeros(2), np.zeros(2), np.zeros(2)
    for run, (scorer, tables) in enumerate(islice(samples(random, rubric, prompts), runs)):
        for figure, table in enumerate(tables):
            found = scorer.mean(table, change=bool(figure))
            covered[figure] += found.low <= truths[figure] <= found.high
            if run < 200:  # enough for a mean width
                widths[figure] += found.high - found.low
                bootstrap_widths[figure] += bootstrap_width(random, table["score"].to_numpy())
    return covered / runs, widths / bootstrap_widths


SLICES = (10, 15, 20, 25, 30, 40, 50, 60)
EQUAL_CANDIDATES = {
    "a fifth of verdicts change": ([-1, 0, 1], [0.1, 0.8, 0.1], None),
    "2% of verdicts change": ([-1, 0, 1], [0.01, 0.98, 0.01], None),
    "slices: many small falls, rare large rises": ([-1, 0, 1], [0.1, 0.8, 0.1], ([-0.1, 0.9], [0.9, 0.1])),
    "slices: falls of 0.25, rises of 1": ([-1, 0, 1], [0.25, 0.5, 0.25], ([-0.25, 1], [0.8, 0.2])),
    "slices: many small rises, rare large falls": ([-1, 0, 1], [0.1, 0.8, 0.1], ([0.1, -0.9], [0.9, 0.1])),
}
"""The changes of an item and their chances, then those of the total if it is not the mean of the items."""


def changes_of(random, values, chances, total):
    """A table for each of 10 items and 8 slices."""
    prompts = pl.DataFrame({"prompt_id": np.arange(sum(SLICES))})
    items = random.choice(np.array(values, float), (10, prompts.height), p=chances)
    totals = items.mean(axis=0) if total is None else random.choice(total[0], prompts.height, p=total[1])
    overall, starts = prompts.with_columns(score=totals), np.cumsum([0, *SLICES[:-1]])
    slices = [overall.slice(start, size) for start, size in zip(starts, SLICES, strict=True)]
    return [prompts.with_columns(score=item) for item in items] + slices


def false_alarms(setting, runs):
    random = np.random.default_rng(0)
    return np.mean([bool(clear_falls(changes_of(random, *setting))) for _ in range(runs)])


def falls_with_an_interval_below_zero(runs):
    """For a candidate that is worse everywhere: how many falls were named, and how many intervals agree."""
    random, agrees = np.random.default_rng(0), []
    for _ in range(runs):
        tables = changes_of(random, [-1, 0, 1], [0.15, 0.78, 0.07], ([-0.6, -0.2, 0, 0.4], [0.4, 0.3, 0.2, 0.1]))
        agrees += [prompt_mean(tables[n], pl.col("score"), bounds=DIFFERENCE).high < 0 for n in clear_falls(tables)]
    return len(agrees), sum(agrees)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["scores", "falls"])
    parser.add_argument("--runs", type=int, default=1000)
    options = parser.parse_args()
    if "scores" in options.studies:
        for name, rubric in RUBRICS.items():
            for prompts in (30, 100, 500):
                coverage, width = measure(rubric, prompts, options.runs)
                print(
                    f"{name} | {prompts} prompts | score {coverage[0]:.1%}, width {width[0]:.2f} | "
                    f"difference {coverage[1]:.1%}, width {width[1]:.2f}",
                    flush=True,
                )
    if "falls" in options.studies:
        for name, setting in EQUAL_CANDIDATES.items():
            print(f"{name} | a fall is named in {false_alarms(setting, options.runs):.1%}", flush=True)
        named, agreeing = falls_with_an_interval_below_zero(options.runs // 5)
        print(f"Of {named} real falls named, {agreeing} have an interval below zero.")


if __name__ == "__main__":
    main()
