"""A seeded random sample of pairs, as people are shown them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from judgekit.jobs.label import Drawing
from judgekit.judging.pairs import Pair, for_people, shown
from judgekit.records.text import text_hash

_GUIDANCE = {
    "system": "Both were told",
    "context": "Source material",
    "reference": "Reference answer",
    "checklist": "Checklist",
}


def pair_key(vote: dict[str, Any]) -> str:
    """Names two texts, in either order, without giving away whose they are."""
    sides = sorted(repr((vote.get(f"model_{s}"), vote.get(f"sample_{s}", 0), vote.get(f"hash_{s}"))) for s in "ab")
    return text_hash(repr((vote.get("prompt_id"), vote.get("turn", 1), sides)))


def identity(pair: Pair) -> dict[str, Any]:
    """The fields that tie a vote to these answers, in this order."""
    sided = {f"{name}_{s}": getattr(getattr(pair, s), name) for s in "ab" for name in ("model", "sample", "hash")}
    return {"prompt_id": pair.a.prompt_id, "turn": pair.a.turn, **sided}


@dataclass(frozen=True)
class Drawn:
    pair: Pair
    key: str
    shared: bool
    """Every annotator labels it."""

    def view(self, rater: str) -> dict[str, Any]:
        """The sides are shuffled for each person, the same way every time."""
        pair = self.pair.swapped() if int(text_hash(f"{self.key} {rater}"), 16) % 2 else self.pair
        parts = shown(pair, for_people)
        return {
            "prompt": parts["prompt"],
            "guidance": "\n\n".join(f"{title}:\n{parts[name]}" for name, title in _GUIDANCE.items() if parts[name]),
            "left": parts["response_a"],
            "right": parts["response_b"],
            **identity(pair),
        }


def draw(pairs: Iterable[Pair], job: Drawing) -> list[Drawn]:
    """The shared pairs are spread evenly, so that people who stop early still overlap."""
    keyed = sorted(((pair_key(identity(p)), p) for p in pairs), key=lambda entry: text_hash(f"{job.seed} {entry[0]}"))
    return [
        Drawn(pair, key, math.ceil(round((n + 1) * job.shared, 9)) > math.ceil(round(n * job.shared, 9)))
        for n, (key, pair) in enumerate(keyed[: job.size])
    ]
