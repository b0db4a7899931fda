"""A seeded random sample of pairs, as people are shown them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from judgekit.jobs.label import Drawing
from judgekit.judging.pairs import Pair, shown
from judgekit.judging.transcripts import for_people
from judgekit.records.text import text_hash

_GUIDANCE = {
    "system": "Both were told",
    "context": "Source material",
    "reference": "Reference answer",
    "checklist": "Checklist",
}


def pair_key(vote: dict[str, Any]) -> str:
    """Names two texts, in either order, without giving away whose they are."""
    sides = sorted(
        repr((vote.get(f"model_{side}"), vote.get(f"sample_{side}", 0), vote.get(f"hash_{side}"))) for side in "ab"
    )
    return text_hash(repr((vote.get("prompt_id"), vote.get("turn", 1), sides)))


def identity(pair: Pair) -> dict[str, Any]:
    """The fields that tie a vote to these answers, in this order."""
    return {
        "prompt_id": pair.a.prompt_id,
        "turn": pair.a.turn,
        "model_a": pair.a.model,
        "sample_a": pair.a.sample,
        "hash_a": pair.a.hash,
        "model_b": pair.b.model,
        "sample_b": pair.b.sample,
        "hash_b": pair.b.hash,
    }


@dataclass(frozen=True)
class Drawn:
    pair: Pair
    key: str
    shared: bool
    """Every annotator labels it."""

    def view(self, rater: str) -> dict[str, Any]:
        """The sides are shuffled for each person, the same way every time."""
        is_swapped = int(text_hash(f"{self.key} {rater}"), 16) % 2 == 1
        pair = self.pair.swapped() if is_swapped else self.pair
        parts = shown(pair, for_people)
        return {
            "prompt": parts["prompt"],
            "guidance": "\n\n".join(f"{title}:\n{parts[name]}" for name, title in _GUIDANCE.items() if parts[name]),
            "left": parts["response_a"],
            "right": parts["response_b"],
            **identity(pair),
        }


def draw(pairs: Iterable[Pair], job: Drawing) -> list[Drawn]:
    keyed = [(pair_key(identity(pair)), pair) for pair in pairs]
    keyed.sort(key=lambda entry: text_hash(f"{job.seed} {entry[0]}"))
    return [Drawn(pair, key, _is_shared(n, job.shared)) for n, (key, pair) in enumerate(keyed[: job.size])]


def _is_shared(position: int, share: float) -> bool:
    """The shared pairs are spread evenly, so that people who stop early still overlap."""
    shared_before = math.ceil(round(position * share, 9))
    shared_after = math.ceil(round((position + 1) * share, 9))
    return shared_after > shared_before
