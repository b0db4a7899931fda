"""Which answers meet, and what a judge is shown of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from judgekit.errors import InputError, some
from judgekit.formats.answers import describe
from judgekit.judging.templates import Fence
from judgekit.records.answers import Answer, AnswerSet
from judgekit.records.prompts import Message, Prompt
from judgekit.records.text import text_hash

Wrap = Callable[[str, str | None], str]


@dataclass(frozen=True, slots=True)
class Pair:
    """Two answers to one prompt, in the order shown."""

    prompt: Prompt
    a: Answer
    b: Answer
    probe: str | None = None
    repeat: int = 0

    def swapped(self) -> "Pair":
        return Pair(self.prompt, self.b, self.a, self.probe, self.repeat)

    @property
    def identical(self) -> bool:
        return self.a.text.strip() == self.b.text.strip() and self.a.history == self.b.history

    @property
    def needs_a_call(self) -> bool:
        return self.probe is not None or not self.identical

    @property
    def is_blank(self) -> bool:
        """Neither side answered, so there is nothing to compare."""
        return self.a.is_empty and self.b.is_empty and self.identical


def pair_up(
    answers: AnswerSet, candidates: list[str], baseline: str, *, allow_missing: bool, warnings: list[str]
) -> list[Pair]:
    """Each sample of each candidate meets one of the baseline's, taking those in turn."""
    pairs, gaps = [], []
    for candidate in candidates:
        for key, samples in answers.by_model[candidate].items():
            if rivals := answers.by_model[baseline].get(key):
                pairs += _in_turn(answers.prompts[key], samples, rivals)
        for lacking, other in ((candidate, baseline), (baseline, candidate)):
            if keys := [key for key in answers.by_model[other] if key not in answers.by_model[lacking]]:
                listed = some(describe(key, answers.prompts[key]) for key in keys)
                gaps.append(f"{lacking} is missing {len(keys):,} of the prompts that {other} answers: {listed}.")
    if not pairs:
        raise InputError("\n".join([*gaps, "The files share no prompt. Check that they use the same ids."]))
    if gaps and not allow_missing:
        raise InputError("\n".join([*gaps, "Add the answers, or pass --allow-missing to count these as skipped."]))
    warnings += [f"{gap} They are skipped." for gap in gaps]
    return pairs


def _in_turn(prompt: Prompt, samples: list[Answer], rivals: list[Answer]) -> list[Pair]:
    samples, rivals = (sorted(side, key=lambda answer: answer.sample) for side in (samples, rivals))
    return [
        Pair(prompt, samples[number % len(samples)], rivals[number % len(rivals)])
        for number in range(max(len(samples), len(rivals)))
    ]


def pairs_named(answers: AnswerSet, names: Iterable[tuple[Any, ...]]) -> list[Pair]:
    """The pairs for rows of a table's PAIR columns, leaving out those that lack two answers."""
    pairs = []
    for name, turn, model_a, model_b, sample_a, sample_b in dict.fromkeys(names):
        a, b = answers.find(name, turn, model_a, sample_a), answers.find(name, turn, model_b, sample_b)
        if a and b and a is not b:
            pairs.append(Pair(answers.prompts[a.key], a, b))
    return pairs


def answers_of(pairs: Iterable[Pair]) -> AnswerSet:
    answers = AnswerSet()
    for pair in pairs:
        answers.prompts[pair.a.key] = pair.prompt
        for answer in (pair.a, pair.b):
            if answers.find(*answer.key, answer.model, answer.sample) is None:
                answers.add(answer)
    return answers


def sample_prompts(prompt_ids: Iterable[str], size: int | None, seed: int) -> list[str]:
    """A random draw, in random order, that doesn't depend on the files' order. A larger draw extends a smaller."""
    return sorted(set(prompt_ids), key=lambda name: text_hash(f"{seed} {name}"))[:size]


def for_people(name: str, text: str | None) -> str:
    """In place of a Fence: people need no tags, only to know who is speaking."""
    if name in ("system", "user", "assistant", "tool", "final-reply"):
        return f"{name.replace('-', ' ').capitalize()}:\n{text}\n"
    return text or ""


def transcript(messages: tuple[Message, ...], fence: Wrap) -> str:
    return "\n".join(fence(message.role, message.content) for message in messages)


def texts_of(prompt: Prompt, *answers: Answer) -> list[str]:
    """Everything untrusted that a judge may be shown."""
    texts = [*prompt.user_turns, prompt.reference, *(item.question for item in prompt.checklist)]
    texts += [meaning for item in prompt.checklist for meaning in item.levels.values()]
    texts += [option for option in prompt.options if not any(option in turn for turn in prompt.user_turns)]
    for answer in answers:
        texts += [answer.text, answer.system, answer.context, *(message.content for message in answer.history)]
    return [text for text in texts if text]


def shown(pair: Pair, wrap: Wrap | None = None) -> dict[str, str]:
    """The template's values. Nothing in them but the answers themselves tells which side is which.

    A system prompt is shown only if both sides had it. Differing contexts are both shown, unattributed and
    sorted. Where earlier replies differ, each side's conversation is shown from the point where they part.
    """
    prompt, a, b = pair.prompt, pair.a, pair.b
    fence = wrap or Fence(texts_of(prompt, a, b))
    common = 0
    while common < min(len(a.history), len(b.history)) and a.history[common] == b.history[common]:
        common += 1

    def side(name: str, answer: Answer) -> str:
        if a.history == b.history:
            return fence(name, answer.text)
        own = answer.history[common if a.history and b.history else 1 :]
        return fence(name, f"{transcript(own, fence)}\n{fence('final-reply', answer.text)}".strip())

    asked = transcript(a.history[:common], fence) if common else prompt.with_options(prompt.user_turns[0])
    return {
        "prompt": fence("conversation" if common else "request", asked),
        "response_a": side("response-A", a),
        "response_b": side("response-B", b),
        "system": fence("system-prompt", a.system) if a.system == b.system else "",
        "context": "\n".join(fence("source", text) for text in sorted({a.context or "", b.context or ""}) if text),
        "reference": fence("reference", prompt.reference),
        "checklist": fence("checklist", "\n".join(f"- {item.question}" for item in prompt.checklist) or None),
    }
