"""What every way of judging pairs shares: turning outcomes into a table of votes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import polars as pl

from judgekit.engine.engine import Engine
from judgekit.judging.pairs import Pair, Unpaired
from judgekit.judging.raters import Judged, printable
from judgekit.records.calls import CallFailure
from judgekit.records.models import Judge
from judgekit.records.tables import VOTES, completed
from judgekit.records.verdicts import Verdict
from judgekit.records.votes import SKIPPED

_P_A = {"a": 1.0, "tie": 0.5, "b": 0.0, None: None}


class Voter(ABC):
    judge: Judge
    rater: str
    gives_probabilities = False

    @abstractmethod
    async def run(self, engine: Engine, pairs: Sequence[Pair]) -> Judged: ...

    @abstractmethod
    def settings(self) -> dict[str, object]: ...

    def notes(self, pairs: Sequence[Pair]) -> list[str]:
        return []

    def _votes(self, judged: list[tuple[Pair, Verdict | CallFailure | None]]) -> pl.DataFrame:
        games = [game for game, _ in judged]
        said = [outcome if isinstance(outcome, Verdict) else Verdict() for _, outcome in judged]
        columns = {
            "prompt_id": [game.a.prompt_id for game in games],
            "turn": [game.a.turn for game in games],
            "category": [game.prompt.category for game in games],
            "repeat": [game.repeat for game in games],
            "probe": [game.probe for game in games],
            "identical": [not game.needs_a_call for game in games],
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

    def skipped(self, unpaired: Iterable[Unpaired]) -> pl.DataFrame:
        rows = [(*gap.key, gap.candidate, gap.baseline) for gap in unpaired]
        schema = {name: VOTES[name] for name in ("prompt_id", "turn", "model_a", "model_b")}
        table = pl.DataFrame(rows, schema=schema, orient="row")
        return self._signed(
            table.with_columns(failure=pl.lit(SKIPPED), repeat=0, sample_a=0, sample_b=0, strong=False, identical=False)
        )

    def _signed(self, votes: pl.DataFrame) -> pl.DataFrame:
        signed = votes.with_columns(
            rater=pl.lit(self.rater), rater_kind=pl.lit("model"), is_probability=self.gives_probabilities
        )
        return completed(signed, VOTES)
