"""Coverage and width of the length-controlled interval, in simulations with a known answer.

    JUDGEKIT_REFERENCE_DATA=DIR python benchmarks/length_coverage.py STUDY [--runs N] [--out FILE.csv]

Lengths are AlpacaEval's real ones. Votes are simulated: two orders a comparison, each won with probability
expit(strength + effect * tanh(gap / sd(gap)) + ease[prompt]). docs/validation.md describes the studies.
The study `leaderboard` simulates nothing: it sets the figures for the recorded votes beside AlpacaEval's.
"""

import argparse
import itertools
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import spearmanr

from judgekit.records.estimate import Estimate
from judgekit.stats.length import control_length
from judgekit.stats.length.difficulty_proxy import ModelFits, fit_model, longer_length
from judgekit.stats.length.games import LengthGames
from judgekit.stats.length.logistic import fit_logistic
from judgekit.stats.length.panel import Panel
from judgekit.stats.length.rate import controlled_rate, difference

SIZES = (50, 200, 805)
EFFECTS = (0, 1, 3)
RATES = (0.1, 0.3, 0.6)
LONGER = (0.5, 0.1, 0.02)
EASE_SPREAD = 1.5


def read_games(folder: Path) -> pl.DataFrame:
    return pl.read_csv(folder / "alpacaeval" / "votes.csv.gz").select(
        "category",
        model="model_a",
        prompt_id=pl.col("prompt_id").cast(pl.String),
        turn=pl.lit(1),
        score="p_a",
        votes=pl.lit(1),
        length=pl.col("length_a").cast(pl.Float64),
        baseline_length=pl.col("length_b").cast(pl.Float64),
    )


class Population:
    """The real prompts that every honest model answered."""

    def __init__(self, games: pl.DataFrame) -> None:
        self._games = games
        keys = ["prompt_id", "category", "baseline_length"]
        honest = games.filter(~pl.col("model").is_in(["gpt4_gamed", "NullModel"]))
        table = honest.pivot("model", index=keys, values="length").drop_nulls()
        self._ids = table["prompt_id"]
        self.lengths = table.drop(keys).to_numpy().T
        self.baseline = table["baseline_length"].to_numpy()
        self.category = table["category"].rank("dense").cast(pl.Int64).to_numpy() - 1

    def nearest(self, longer: float, count: int) -> np.ndarray:
        """The lengths of the models that come nearest to being the longer on this share of prompts."""
        shares = (self.lengths > self.baseline).mean(axis=1)
        return self.lengths[np.argsort(np.abs(shares - longer), kind="stable")[:count]]

    def links(self) -> dict[str, np.ndarray]:
        """Ways for ease to go with length: not at all, as fitted on the real votes, and at a correlation of -0.5."""
        anchor = control_length(self._games).anchor()
        fitted = {prompt_id: ease for (prompt_id, _), ease in zip(anchor.items, anchor.newcomer.ease, strict=True)}
        real = np.array([fitted[prompt_id] for prompt_id in self._ids])
        strong = -0.5 * EASE_SPREAD * standardised(self.baseline)
        return {"none": np.zeros(len(real)), "real": real - real.mean(), "strong": strong}


class World:
    """Models whose controlled rates are known. `tracked` is each prompt's fixed part of ease; the rest is random."""

    def __init__(
        self, lengths: np.ndarray, baseline: np.ndarray, rates: Sequence[float], effect: float, tracked: np.ndarray
    ) -> None:
        self.lengths, self.baseline, self.rates, self._tracked = lengths, baseline, rates, tracked
        self._rest = np.sqrt(EASE_SPREAD**2 - tracked.var())
        nodes, weights = np.polynomial.hermite_e.hermegauss(40)
        self._ease, self._weights = tracked[:, None] + self._rest * nodes, weights / weights.sum()
        self._strengths = [brentq(lambda s, rate=rate: self._expected(s).mean() - rate, -20, 20) for rate in rates]
        gaps = lengths - baseline
        self._odds = np.array(self._strengths)[:, None] + effect * np.tanh(gaps / gaps.std(axis=1, keepdims=True))

    def _expected(self, strength: float) -> np.ndarray:
        return expit(strength + self._ease) @ self._weights

    def rate_on(self, prompts: np.ndarray) -> float:
        """The first model's rate on part of the population."""
        return float(self._expected(self._strengths[0])[prompts].mean())

    def draw(self, rng: np.random.Generator, prompts: int) -> tuple[list[LengthGames], np.ndarray, np.ndarray]:
        """Each model's games, the prompts' true ease, and their places in the population."""
        drawn = rng.integers(len(self.baseline), size=prompts)
        ease = self._tracked[drawn] + self._rest * rng.standard_normal(prompts)
        scores = rng.binomial(2, expit(self._odds[:, drawn] + ease)) / 2
        number, votes = np.arange(prompts), np.full(prompts, 2.0)
        models = [
            LengthGames(number, number, score, votes, length[drawn], self.baseline[drawn])
            for score, length in zip(scores, self.lengths, strict=True)
        ]
        return models, ease, drawn


def standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)


def fit_models(models: Sequence[LengthGames]) -> list[ModelFits]:
    """The steps of `control_length`, without its tables."""
    panel = Panel(models, int(models[0].item[-1]) + 1)
    return [fit_model(fit, panel.setting(index).prior) for index, fit in enumerate(panel.regressions)]


def unpenalised(games: LengthGames, ease: np.ndarray | None) -> float:
    """The plain regression's estimate. Given the true ease, it is a stricter yardstick than with a fitted one."""
    columns = [np.ones(len(games.score)), games.length_term(games.length_scale())]
    design = np.stack(columns if ease is None else [*columns, ease])
    # Just enough ridge for a finite answer where the scores are separable.
    coefficients = fit_logistic(design, games.score, games.weight, ridge=np.full(len(design), 1e-4)).coefficients
    coefficients[1] = 0
    return float(expit(coefficients @ design).mean())


def summarise(estimates: Sequence[Estimate], truth: float) -> dict[str, float]:
    value, low, high = np.array([(estimate.value, estimate.low, estimate.high) for estimate in estimates]).T
    return {
        "coverage": np.mean((low <= truth) & (truth <= high)),
        "contains": np.mean((low <= value) & (value <= high)),
        "width": np.mean(high - low),
        "error": np.mean(np.abs(value - truth)),
    }


def simulate(world: World, prompts: int, runs: int, seed: int) -> list[dict]:
    """A row for each model's rate, then one for the difference between each model and the next."""
    rng = np.random.default_rng(seed)
    count = len(world.rates)
    rates, plain, differences = defaultdict(list), defaultdict(list), defaultdict(list)
    for _ in range(runs):
        models, ease, _ = world.draw(rng, prompts)
        fitted = fit_models(models)
        for index, games in enumerate(models):
            rates[index].append(controlled_rate(fitted[index]).estimate)
            plain[index].append(unpenalised(games, ease if count > 1 else None))
        for index in range(count - 1):
            differences[index].append(difference(fitted[index], fitted[index + 1]))
    rows = [{"figure": "rate", "rate": rate} | summarise(rates[i], rate) for i, rate in enumerate(world.rates)]
    for index, row in enumerate(rows):
        row["ratio"] = row["width"] / np.ptp(np.quantile(plain[index], [0.025, 0.975]))
        row["longer"] = np.mean(world.lengths[index] > world.baseline).round(2)
    truths = -np.diff(world.rates)
    return rows + [{"figure": "difference"} | summarise(found, truths[i]) for i, found in differences.items()]


def independent(population: Population, runs: int) -> list[dict]:
    """Every rate with every share of longer answers: each of the nine alone, then together with a tenth."""
    cast = [pair for longer in LONGER for pair in zip(RATES, population.nearest(longer, 3), strict=True)]
    groups = [[member] for member in cast] + [[*cast, (0.3, population.nearest(0.1, 4)[-1])]]
    rows = []
    for seed, (prompts, effect, group) in enumerate(itertools.product(SIZES, EFFECTS, groups)):
        rates, lengths = zip(*group, strict=True)
        world = World(np.stack(lengths), population.baseline, rates, effect, np.zeros(len(population.baseline)))
        setting = {"prompts": prompts, "models": len(group), "effect": effect}
        rows += [setting | row for row in simulate(world, prompts, runs, seed)]
    return rows


def tracking(population: Population, runs: int) -> list[dict]:
    """Ease goes with length. The models of a run have alike lengths, which is the hardest case."""
    rows = []
    settings = itertools.product(population.links().items(), (1, 2, 3, 10), LONGER)
    for seed, ((link, tracked), count, longer) in enumerate(settings):
        world = World(population.nearest(longer, count), population.baseline, [0.3] * count, 1, tracked)
        rows += [{"link": link, "models": count} | row for row in simulate(world, 805, runs, seed)]
    return rows


def stand_ins(population: Population, runs: int) -> list[dict]:
    """One model, always adjusted for each stand-in in turn. Four models of alike length serve as its samples."""
    rows = []
    for seed, ((link, tracked), longer) in enumerate(itertools.product(population.links().items(), LONGER)):
        rng = np.random.default_rng(seed)
        world = World(population.nearest(longer, 4), population.baseline, [0.3] * 4, 1, tracked)
        found = defaultdict(list)
        for _ in range(runs):
            samples, _, drawn = world.draw(rng, 805)
            for name, model in _adjusted_models(samples, population.category[drawn]).items():
                found[name].append(controlled_rate(model).estimate)
        rows += [{"link": link, "stand_in": name} | summarise(estimates, 0.3) for name, estimates in found.items()]
    return rows


def _adjusted_models(samples: Sequence[LengthGames], category: np.ndarray) -> dict[str, ModelFits]:
    def always(model: ModelFits, *columns: np.ndarray) -> ModelFits:
        return replace(
            model, plain=replace(model.plain, difficulty_proxies=tuple(map(standardised, columns))), confounded=False
        )

    games = samples[0]
    fields = ("prompt", "item", "score", "votes", "length", "baseline_length")
    pooled = LengthGames(*(np.stack([getattr(sample, name) for sample in samples]).T.ravel() for name in fields))
    (one,), (several,) = fit_models([games]), fit_models([pooled])
    usual = pooled.by_prompt(pooled.length_term(several.plain.scale))[pooled.prompt]
    return {
        "none": always(one),
        "category": always(one, *(1.0 * (category == kind) for kind in np.unique(category)[1:])),
        "baseline length": always(one, np.log1p(games.baseline_length)),
        "longer length": always(one, longer_length(games)),
        "longer length when significant (shipped)": one,
        "4 samples, their mean gap": always(several, usual),
        "4 samples (shipped)": several,
    }


def categories(population: Population, runs: int) -> list[dict]:
    """Each real category's rate, where mean ease runs from -1 in the first category to 1 in the last."""
    rows = []
    for seed, (prompts, effect, longer) in enumerate(itertools.product((200, 805), EFFECTS, LONGER)):
        rng = np.random.default_rng(seed)
        lengths = population.nearest(longer, 1)
        world = World(lengths, population.baseline, [0.3], effect, population.category / 2 - 1)
        found = defaultdict(list)
        for _ in range(runs):
            models, _, drawn = world.draw(rng, prompts)
            model = fit_models(models)[0].within(population.category[drawn])
            for kind in np.unique(population.category):
                found[kind].append(controlled_rate(model, population.category[drawn] == kind).estimate)
        for kind, estimates in found.items():
            rows.append({"prompts": prompts} | summarise(estimates, world.rate_on(population.category == kind)))
    return rows


def leaderboard(folder: Path) -> None:
    games, published = read_games(folder), pl.read_csv(folder / "alpacaeval" / "published.csv")
    theirs = dict(published.select("model", pl.col("length_controlled_winrate") / 100).rows())
    rated = published.drop_nulls("arena_elo_2024_02_02")
    alone = {model: control_length(own).models[model] for (model,), own in games.group_by("model")}
    for name, rates in {"together": control_length(games).models, "alone": alone}.items():
        ours = {model: rate.estimate for model, rate in rates.items()}
        distances = [100 * abs(ours[model].value - figure) for model, figure in theirs.items()]
        held = sum(ours[model].low <= figure <= ours[model].high for model, figure in theirs.items())
        spearman = spearmanr([ours[model].value for model in rated["model"]], rated["arena_elo_2024_02_02"]).statistic
        variants = [
            [ours[family + suffix].value for suffix in ("_concise", "", "_verbose")]
            for family in ("alpaca-7b", "gpt-3.5-turbo-1106")
        ]
        print(
            f"{name}: distance {np.mean(distances):.2f}, worst {max(distances):.2f}; {held} of {len(theirs)} intervals "
            f"hold it; Spearman {spearman:.3f}; gpt4_gamed {100 * ours['gpt4_gamed'].value:.1f}; cut short "
            f"{[model for model, rate in rates.items() if rate.cut_short]}; variants "
            f"{np.mean(np.std(variants, axis=1) / np.mean(variants, axis=1)):.3f}"
        )


STUDIES = {
    "independent": (independent, 2000, ["figure", "prompts", "models"]),
    "tracking": (tracking, 300, ["figure", "link", "models"]),
    "stand-ins": (stand_ins, 300, ["link", "stand_in"]),
    "categories": (categories, 400, ["prompts"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=[*STUDIES, "leaderboard"])
    parser.add_argument("--runs", type=int, help="runs for each setting")
    parser.add_argument("--out", type=Path, help="write every setting's row to this CSV file")
    arguments = parser.parse_args()
    if not (folder := os.environ.get("JUDGEKIT_REFERENCE_DATA")):
        parser.error("set JUDGEKIT_REFERENCE_DATA to the folder that holds alpacaeval/votes.csv.gz")
    if arguments.study == "leaderboard":
        leaderboard(Path(folder))
        return
    study, runs, keys = STUDIES[arguments.study]
    table = pl.DataFrame(study(Population(read_games(Path(folder))), arguments.runs or runs))
    if arguments.out:
        table.write_csv(arguments.out)
    coverage = pl.col("coverage")
    columns = [coverage.mean(), coverage.min().alias("lowest"), coverage.max().alias("highest")]
    columns += [pl.col("contains").min(), pl.col("width", "error").mean()]
    if "ratio" in table.columns:
        columns += [pl.col("ratio").mean(), pl.col("ratio").max().alias("largest")]
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, fmt_str_lengths=50, float_precision=3):
        print(table.group_by(keys).agg(columns).sort(keys))


if __name__ == "__main__":
    main()
