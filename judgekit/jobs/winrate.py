"""The job of `winrate`, and the options that `compare` shares with it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from judgekit.jobs.gating import Gating
from judgekit.jobs.reading import Labels, Names, ReadingVotes, VoteSources
from judgekit.records.models import listed
from judgekit.records.paths import Location

PublishedScore = Literal["wb-reward", "arena-hard"]


class WinRateOptions(Gating, Labels, ReadingVotes):
    """Win rates."""

    jury: Literal["vote", "mean"] | None = None
    """How several judges become one verdict. Default in compare: vote."""
    gate_on: Literal["raw", "lc", "corrected"] | None = None
    """The win rate that the gate looks at. Default: both raw and length-controlled must pass."""
    target_width: float = Field(default=0.1, gt=0, lt=1)
    """With --human: say how many more labels would narrow the corrected interval to this."""
    versus: str | None = None
    """A candidate to set the others against: gives the paired difference of their win rates."""
    anchor: Location | None = None
    """A frozen length control, so that figures stay comparable as models are added."""
    save_anchor: Location | None = None
    """Freeze this fit's length control in a file, for --anchor."""
    score: Annotated[list[PublishedScore], listed(PublishedScore)] = []
    """A published score to add."""
    length_margin: float | None = Field(default=None, ge=0)
    """For wb-reward: a slight win is a tie when the winner is longer by more than this."""

    @model_validator(mode="after")
    def _margin_is_used(self) -> Self:
        if self.length_margin is not None and "wb-reward" not in self.score:
            raise ValueError("length_margin applies to WB-Reward only; add --score wb-reward.")
        return self

    @model_validator(mode="after")
    def _gate_is_sound(self) -> Self:
        if self.fail_under is not None and not 0 <= self.fail_under <= 1:
            raise ValueError("fail_under is a win rate from 0 to 1, such as 0.45.")
        if self.margin is not None and self.margin > 0.5:
            raise ValueError("margin is a distance below a win rate of 0.5, such as 0.05.")
        return self

    @property
    def threshold(self) -> float | None:
        """The win rate that the gate asks for."""
        lines = [self.fail_under, None if self.margin is None else round(0.5 - self.margin, 12)]
        return max((line for line in lines if line is not None), default=None)


class WinRateJob(WinRateOptions, VoteSources):
    """Raw and length-controlled win rates from votes."""

    baseline: Names = []
    """The model that the others met. Repeat it to pool several. Default: the one model that is in every vote."""
