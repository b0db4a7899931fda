"""Responses as they are judged: joined to their prompts, with reasoning taken out."""

from dataclasses import dataclass, field

from judgekit.records.prompts import Message, Prompt

PromptKey = tuple[str, int]
"""A prompt's id and turn."""


@dataclass(frozen=True, slots=True)
class Answer:
    """A validated Response in a tenth of the memory, which matters at 100,000 pairs."""

    prompt_id: str
    turn: int
    model: str
    sample: int
    text: str
    hash: str
    length: int
    history: tuple[Message, ...] = ()
    """This model's own conversation before the answer; empty when that is a single user turn."""
    system: str | None = None
    context: str | None = None
    finish_reason: str | None = None
    cost: float | None = None
    had_reasoning: bool = False

    @property
    def key(self) -> PromptKey:
        return self.prompt_id, self.turn


@dataclass
class AnswerSet:
    prompts: dict[PromptKey, Prompt] = field(default_factory=dict)
    by_model: dict[str, dict[PromptKey, list[Answer]]] = field(default_factory=dict)
    generated_by: dict[str, str] = field(default_factory=dict)

    def of(self, model: str) -> list[Answer]:
        return [answer for samples in self.by_model[model].values() for answer in samples]

    def all(self) -> list[Answer]:
        return [answer for model in self.by_model for answer in self.of(model)]
