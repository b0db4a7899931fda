"""A small support assistant: it looks up the shop's handbook, and has a model answer from what it found."""

import re
from pathlib import Path

from openai import OpenAI

MODEL = "gpt-6-luna"
DOLLARS_PER_MILLION_IN, DOLLARS_PER_MILLION_OUT = 1.0, 4.0  # put in what you pay
PASSAGES = Path(__file__).with_name("handbook.txt").read_text(encoding="utf-8").strip().split("\n\n")
client = OpenAI()


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def answer(messages: list[dict[str, str]]) -> dict[str, object]:
    *earlier, question = messages
    asked = words(question["content"])
    context = sorted(PASSAGES, key=lambda passage: -len(asked & words(passage)))[:3]
    handbook = {"role": "system", "content": "From the handbook:\n" + "\n".join(context)}
    reply = client.chat.completions.create(model=MODEL, messages=[*earlier, handbook, question])
    cost = reply.usage.prompt_tokens * DOLLARS_PER_MILLION_IN + reply.usage.completion_tokens * DOLLARS_PER_MILLION_OUT
    return {"response": reply.choices[0].message.content, "context": context, "cost": cost / 1e6}
