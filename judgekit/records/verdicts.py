"""A pairwise verdict, and the tags that state one."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Verdict:
    """In terms of the order shown. It has a winner or a probability."""

    winner: Literal["a", "b", "tie"] | None = None
    strong: bool = False
    p_a: float | None = None
    explanation: str | None = None


TAGS = {
    tag: verdict
    for verdict, tags in {
        Verdict("a", strong=True): ("A>>B", "B<<A"),
        Verdict("a"): ("A", "A>B", "B<A"),
        Verdict("tie"): ("C", "TIE", "A=B", "B=A"),
        Verdict("b"): ("B", "B>A", "A<B"),
        Verdict("b", strong=True): ("B>>A", "A<<B"),
    }.items()
    for tag in tags
}
