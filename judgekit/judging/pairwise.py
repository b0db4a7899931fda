"""Asks a judge about pairs, in both orders, and turns its replies into votes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from judgekit.engine.runner import Engine
from judgekit.errors import InputError
from judgekit.judging import verdicts
from judgekit.judging.pairs import Pair, Unpaired, shown, texts_of
from judgekit.judging.raters import failure_of, printable, rater_name
from judgekit.judging.templates import Template, shipped
from judgekit.records.calls import Miss, Reply, Request
from judgekit.records.models import Judge
from judgekit.records.tables import VOTES, completed
from judgekit.records.verdicts import Verdict
from judgekit.records.votes import SKIPPED, Failure

_REQUIRED = ("prompt", "response_a", "response_b")
_OPTIONAL = ("system", "context", "reference", "checklist")
_P_A = {"a": 1.0, "tie": 0.5, "b": 0.0, None: None}
_TIE = Verdict("tie")


@dataclass
class Judged:
    votes: pl.DataFrame
    failures: list[Failure]


class PairwiseJudge:
    def __init__(self, judge: Judge, earlier: Mapping[str, Any] | None = None) -> None:
        """`earlier` is what `settings` gave in another run, to ask in that run's very words."""
        if judge.mode == "logprob" and judge.provider == "anthropic":
            raise InputError(f"{judge.spec}: Anthropic's API gives no log-probabilities; use --verdict tag or json.")
        if judge.mode == "logprob" and judge.levels == 5:
            raise InputError("--levels 5 needs --verdict tag or json; a probability has no levels.")
        self.judge = judge
        self.first_repeat = 0
        """Set to a number never used before, it makes every call afresh."""
        self.template = Template.load(
            judge.template, "pairwise", offered=[*_REQUIRED, *_OPTIONAL, "verdict_format"], required=_REQUIRED
        )
        self.format = Template(shipped("pairwise_verdict"), "pairwise_verdict").render(
            mode=judge.mode, levels=judge.levels
        )
        if earlier:
            self.template, self.format = Template(earlier["template"], "the run's template"), earlier["verdict_format"]
        has_own_format = "verdict_format" in self.template.uses or (
            judge.mode == "tag" and "[[" in self.template.source
        )
        self._ending = "" if has_own_format else f"\n\n{self.format}"
        self.rater = rater_name(judge, self.template.source, self.format)

    def request(self, pair: Pair) -> Request:
        text = self.template.render(**shown(pair), verdict_format=self.format) + self._ending
        mode = self.judge.mode
        return Request(
            [{"role": "user", "content": text}],
            schema=verdicts.schema(self.judge.levels) if mode == "json" else None,
            choices=verdicts.CHOICES if mode == "logprob" else (),
            opening=verdicts.OPENING if mode == "logprob" else "",
            repeat=pair.repeat + self.first_repeat,
        )

    def accept(self, pair: Pair, reply: Reply) -> Verdict | Miss:
        return verdicts.read_verdict(reply, self.judge.mode, texts_of(pair.prompt, pair.a, pair.b))

    def notes(self, pairs: Sequence[Pair]) -> list[str]:
        """What the input holds that the judge won't see."""
        given = {
            "reference": any(pair.prompt.reference for pair in pairs),
            "checklist": any(pair.prompt.checklist for pair in pairs),
            "context": any(pair.a.context or pair.b.context for pair in pairs),
        }
        notes = [
            f"{self.template.name} doesn't use {{{{ {name} }}}}, so the judge won't see it."
            for name, present in given.items()
            if present and name not in self.template.uses
        ]
        if differing := sum(pair.a.system != pair.b.system for pair in pairs):
            notes.append(f"In {differing:,} pairs the system prompts differ, so the judge is shown neither.")
        return notes

    async def run(self, engine: Engine, pairs: Sequence[Pair]) -> Judged:
        games = [game for pair in pairs for game in (pair, pair.swapped())]
        asked = [game for game in games if _needs_a_call(game)]
        outcomes = iter(await engine.run(engine.caller(self.judge, self.rater), asked, self.request, self.accept))
        judged = [(game, next(outcomes) if _needs_a_call(game) else _TIE) for game in games]
        return Judged(self._votes(judged), list(self._failures(judged)))

    def _votes(self, judged: list[tuple[Pair, Verdict | Miss | None]]) -> pl.DataFrame:
        games = [game for game, _ in judged]
        said = [outcome if isinstance(outcome, Verdict) else Verdict() for _, outcome in judged]
        columns = {
            "prompt_id": [game.a.prompt_id for game in games],
            "turn": [game.a.turn for game in games],
            "category": [game.prompt.category for game in games],
            "repeat": [game.repeat for game in games],
            "probe": [game.probe for game in games],
            "identical": [not _needs_a_call(game) for game in games],
            "p_a": [_P_A[verdict.winner] if verdict.p_a is None else verdict.p_a for verdict in said],
            "strong": [verdict.strong for verdict in said],
            "explanation": [verdict.explanation and printable(verdict.explanation) for verdict in said],
            "failure": [SKIPPED if outcome is None else getattr(outcome, "reason", None) for _, outcome in judged],
            **{
                f"{name}_{side}": [getattr(getattr(game, side), name) for game in games]
                for name in ("model", "sample", "length", "hash")
                for side in "ab"
            },
        }
        return self._signed(pl.DataFrame(columns, schema={name: VOTES[name] for name in columns}))

    def planned(self, pairs: Sequence[Pair]) -> pl.DataFrame:
        """The votes that judging these pairs would fill in."""
        return self._votes([(pair, None) for pair in pairs])

    def settings(self) -> dict[str, object]:
        """What it takes to ask this judge the same way again."""
        return {
            "rater": self.rater,
            "judge": self.judge.model_dump(mode="json") | {"verdict": self.judge.mode},
            "template": self.template.source,
            "verdict_format": self.format,
        }

    def skipped(self, unpaired: Iterable[Unpaired]) -> pl.DataFrame:
        rows = [(*gap.key, gap.candidate, gap.baseline) for gap in unpaired]
        schema = {name: VOTES[name] for name in ("prompt_id", "turn", "model_a", "model_b")}
        table = pl.DataFrame(rows, schema=schema, orient="row")
        return self._signed(
            table.with_columns(failure=pl.lit(SKIPPED), repeat=0, sample_a=0, sample_b=0, strong=False, identical=False)
        )

    def _signed(self, votes: pl.DataFrame) -> pl.DataFrame:
        signed = votes.with_columns(
            rater=pl.lit(self.rater), rater_kind=pl.lit("model"), is_probability=self.judge.mode == "logprob"
        )
        return completed(signed, VOTES)

    def _failures(self, judged: list[tuple[Pair, Verdict | Miss | None]]) -> Iterator[Failure]:
        for game, miss in judged:
            if isinstance(miss, Miss):
                yield failure_of(miss, self.rater, game.a, game.b)


def _needs_a_call(pair: Pair) -> bool:
    return pair.probe is not None or not pair.identical
