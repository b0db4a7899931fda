"""How falls and the worst answers read."""

from collections.abc import Callable

from judgekit.records.estimate import Estimate
from judgekit.reporting.blocks import ABSENT, Section, Table
from judgekit.results.shortcomings import Fall, WorstAnswer

WORST_ANSWERS = "worst_answers"
_MOST_NAMED = 4


def score_falls(model: str, falls: list[Fall], *, are_rates: bool) -> str:
    return f"in {model}, {_listed([_score_fall(fall, are_rates) for fall in falls])}"


def _score_fall(fall: Fall, are_rates: bool) -> str:
    change, subject = fall.difference, fall.item or f"the score where {_slice(fall)}"
    if not are_rates:
        return f"{subject} fell by {-change.value:.2f} ({change.low:.2f} to {change.high:.2f})"
    size, low, high = f"{-100 * change.value:.1f} points", 100 * change.low, 100 * change.high
    if fall.is_a_fault:
        return f"the rate of {subject} rose by {size} ({-high:+.1f} to {-low:+.1f})"
    return f"{subject} fell by {size} ({low:.1f} to {high:.1f})"


def win_rate_falls(model: str, falls: list[Fall]) -> str:
    slices = [f"where {_slice(fall)}, with a win rate of {_win_rate(fall.difference)}" for fall in falls]
    return f"the baseline beats {model} {_listed(slices)}"


def _win_rate(change: Estimate) -> str:
    return f"{0.5 + change.value:.1%} ({50 + 100 * change.low:.1f} to {50 + 100 * change.high:.1f})"


def _slice(fall: Fall) -> str:
    return " and ".join(f"{column} is {value}" for column, value in fall.where.items())


def _listed(phrases: list[str]) -> str:
    if len(phrases) > _MOST_NAMED:
        phrases = [*phrases[: _MOST_NAMED - 1], f"{len(phrases) - _MOST_NAMED + 1} more got worse"]
    *first, last = phrases
    return f"{', '.join(first)}, and {last}" if first else last


def worst_answer_sections(answers: list[WorstAnswer], write_score: Callable[[float], str]) -> list[Section]:
    if not answers:
        return []
    rows = [
        [
            answer.model,
            answer.prompt_id if answer.turn == 1 else f"{answer.prompt_id}, turn {answer.turn}",
            answer.prompt or ABSENT,
            answer.response or ABSENT,
            " · ".join(answer.evidence) or ABSENT,
            write_score(answer.score),
        ]
        for answer in answers
    ]
    headers = ["Model", "Id", "Prompt", "Answer", "Evidence", "Score"]
    return [Section("The worst answers", [Table(headers, rows, 5)], detail=True, code=WORST_ANSWERS)]
