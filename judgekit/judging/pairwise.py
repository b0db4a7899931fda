"""Asks a judge about pairs, in both orders, and turns its replies into votes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from judgekit.engine.engine import Engine
from judgekit.errors import InputError
from judgekit.judging import verdicts
from judgekit.judging.pairs import Pair, shown, texts_of
from judgekit.judging.raters import Judged, failure_of, rater_name
from judgekit.judging.templates import Template, shipped
from judgekit.judging.voter import Voter
from judgekit.records.calls import CallFailure, Reply, Request
from judgekit.records.models import Judge
from judgekit.records.verdicts import Verdict
from judgekit.records.votes import Failure

_REQUIRED = ("prompt", "response_a", "response_b")
_OPTIONAL = ("system", "context", "reference", "checklist")
_TIE = Verdict("tie")


class PairwiseJudge(Voter):
    def __init__(self, judge: Judge, earlier: Mapping[str, Any] | None = None) -> None:
        """`earlier` is what `settings` gave in another run, to ask in that run's very words."""
        if judge.mode == "logprob" and judge.levels == 5:
            raise InputError("--levels 5 needs --verdict tag or json; a probability has no levels.")
        self.judge = judge
        self.gives_probabilities = judge.mode == "logprob"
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

    def accept(self, pair: Pair, reply: Reply) -> Verdict | CallFailure:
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
        asked = [game for game in games if game.needs_a_call]
        outcomes = iter(await engine.run(engine.caller(self.judge, self.rater), asked, self.request, self.accept))
        judged = [(game, next(outcomes) if game.needs_a_call else _TIE) for game in games]
        return Judged(list(self._failures(judged)), votes=self._votes(judged))

    def settings(self) -> dict[str, object]:
        """What it takes to ask this judge the same way again."""
        return {
            "rater": self.rater,
            "judge": self.judge.model_dump(mode="json") | {"verdict": self.judge.mode},
            "template": self.template.source,
            "verdict_format": self.format,
        }

    def _failures(self, judged: list[tuple[Pair, Verdict | CallFailure | None]]) -> Iterator[Failure]:
        for game, miss in judged:
            if isinstance(miss, CallFailure):
                yield failure_of(miss, self.rater, game.a, game.b)
