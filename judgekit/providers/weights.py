"""Tokenising and forward passes for a local model. Importing this imports torch."""

import os
import re
from collections.abc import Iterator
from typing import Any

import torch
import transformers

from judgekit.errors import ProviderError, shorten
from judgekit.providers.base import Declined, Json
from judgekit.providers.passes import by_length, next_tokens, token_logprobs
from judgekit.records.calls import Request

_SLOT = re.compile("\ue000(\\d+)\ue000")


class Weights:
    def __init__(self, location: str, revision: str | None) -> None:
        self.device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        transformers.utils.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(location, revision=revision)
            self.network: Any = transformers.AutoModelForCausalLM.from_pretrained(
                location,
                revision=revision,
                dtype=torch.float32 if self.device.type == "cpu" else "auto",  # half precision is slow on most CPUs
            )
            self.network.to(self.device)
        except (OSError, ValueError, RuntimeError) as error:
            raise ProviderError(f"local:{location} can't be loaded: {shorten(str(error), 400)}") from None
        self.window: int = getattr(self.network.config.get_text_config(), "max_position_embeddings", None) or 10**9
        added = self.tokenizer.added_tokens_decoder.values()
        self.control_tokens = [token.content for token in added if token.special]

    def encode(self, messages: list[dict[str, str]], opening: str = "") -> list[int]:
        ids = self._chat_ids(messages, opening)
        if len(ids) >= self.window:
            raise Declined("too_long", f"the prompt has {len(ids):,} tokens and the model takes {self.window:,}.")
        return ids

    def _chat_ids(self, messages: list[dict[str, str]], opening: str) -> list[int]:
        """Control tokens inside a message stay text, so they can't end its turn."""
        if not any(token in message["content"] for message in messages for token in self.control_tokens):
            ids = self._ids(self._chat(messages) + opening)
        else:
            slots = [{**message, "content": f"\ue000{n}\ue000"} for n, message in enumerate(messages)]
            ids = []
            for place, part in enumerate(_SLOT.split(self._chat(slots) + opening)):
                ids += self._ids(messages[int(part)]["content"], as_text=True) if place % 2 else self._ids(part)
        return ids

    def _chat(self, messages: list[dict[str, str]]) -> str:
        if not self.tokenizer.chat_template:
            return (self.tokenizer.bos_token or "") + "".join(f"{message['content']}\n\n" for message in messages)
        return str(self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False))

    def _ids(self, text: str, as_text: bool = False) -> list[int]:
        return list(
            self.tokenizer(text, add_special_tokens=False, split_special_tokens=as_text, verbose=False).input_ids
        )

    def choose(self, prompts: list[list[int]], choices: tuple[str, ...], opening: str) -> Iterator[dict[int, Json]]:
        """The log-probability of each choice after each prompt, by the prompt's place, a batch at a time."""
        start = len(self._ids(opening))
        firsts = [self._ids(f"{opening} {choice}")[start] for choice in choices]
        if len(set(firsts)) < len(firsts):
            raise ProviderError(f"This model's tokenizer can't tell {choices} apart; use --verdict tag.")
        for batch in next_tokens(self.network, prompts):
            found = {place: dict(zip(choices, row[firsts].tolist(), strict=True)) for place, row in batch.items()}
            yield {
                place: {"text": max(each, key=each.__getitem__), "logprobs": each, "tokens": [len(prompts[place]), 1]}
                for place, each in found.items()
            }

    def write(
        self, prompts: list[list[int]], opening: str, max_tokens: int, temperature: float
    ) -> Iterator[dict[int, Json]]:
        sampling = {"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}
        ends = self.network.generation_config.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        # A prompt near the end of the window has less room than the others, and so goes alone.
        cramped = [place for place, ids in enumerate(prompts) if len(ids) + max_tokens > self.window]
        sizes = {place: len(ids) + max_tokens for place, ids in enumerate(prompts) if place not in cramped}
        for batch in (*by_length(sizes, waste=0.5), *([place] for place in cramped)):
            longest = max(len(prompts[place]) for place in batch)
            pads = [longest - len(prompts[place]) for place in batch]
            ids = [[ends[0]] * pad + prompts[place] for place, pad in zip(batch, pads, strict=True)]
            mask = [[0] * pad + [1] * (longest - pad) for pad in pads]
            written = self.network.generate(
                torch.tensor(ids, device=self.device),
                attention_mask=torch.tensor(mask, device=self.device),
                max_new_tokens=min(max_tokens, self.window - longest),
                pad_token_id=ends[0],
                **sampling,
            )[:, longest:].tolist()
            yield {
                place: self._written(opening, len(prompts[place]), row, ends)
                for place, row in zip(batch, written, strict=True)
            }

    def score(self, requests: list[Request]) -> Iterator[dict[int, Json]]:
        """Each scored token's log-probability, by the request's place."""
        texts = [self._scored_ids(request) for request in requests]
        window = min([self.window, *(request.window for request in requests)])
        for place, logprobs in token_logprobs(self.network, texts, window):
            ids, start = texts[place]
            first = {"first": self._piece(ids[0])} if ids and not start else {}
            yield {place: {"scored": logprobs, "tokens": [len(ids), 0], **first}}

    def _piece(self, token: int) -> str:
        """Its text, with a U+FFFD for each byte of a character that it leaves unfinished."""
        text = str(self.tokenizer.decode([token]))
        if (whole := text.rstrip("\ufffd")) == text:
            return text
        name = self.tokenizer.convert_ids_to_tokens(token)  # <0xE4>, or a letter for each byte
        return whole + "\ufffd" * (1 if name.startswith("<0x") else len(name) - len(whole.encode()))

    def _scored_ids(self, request: Request) -> tuple[list[int], int]:
        """The tokens, and where the scored ones start."""
        if request.messages:
            lead = self._chat_ids(request.messages, "")
            return lead + self._ids(request.scored or "", as_text=True), len(lead)
        # Only a model whose tokenizer adds a first token was trained with one.
        begin = [token for token in self.tokenizer("a").input_ids[:1] if token == self.tokenizer.bos_token_id]
        lead, whole = (self._ids(request.opening + text, as_text=True) for text in ("", request.scored or ""))
        return begin + whole, len(begin) + len(os.path.commonprefix([lead, whole]))

    def _written(self, opening: str, read: int, ids: list[int], ends: list[int]) -> Json:
        end = next((place for place, token in enumerate(ids) if token in ends), None)
        return {
            "text": opening + self.tokenizer.decode(ids[:end]),
            "stop": "cut" if end is None else "done",
            "tokens": [read, len(ids) if end is None else end + 1],
        }
