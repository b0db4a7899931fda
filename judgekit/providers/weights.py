"""Tokenising and forward passes for a local model. Importing this imports torch."""

import re
from typing import Any

import torch
import transformers

from judgekit.errors import ProviderError, shorten
from judgekit.providers.base import Declined, Json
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
        """The chat as token ids. Control tokens inside a message stay text, so they can't end its turn."""
        if not any(token in message["content"] for message in messages for token in self.control_tokens):
            ids = self._ids(self._chat(messages) + opening)
        else:
            slots = [{**message, "content": f"\ue000{n}\ue000"} for n, message in enumerate(messages)]
            ids = []
            for place, part in enumerate(_SLOT.split(self._chat(slots) + opening)):
                ids += self._ids(messages[int(part)]["content"], as_text=True) if place % 2 else self._ids(part)
        if len(ids) >= self.window:
            raise Declined("too_long", f"the prompt has {len(ids):,} tokens and the model takes {self.window:,}.")
        return ids

    def _chat(self, messages: list[dict[str, str]]) -> str:
        if not self.tokenizer.chat_template:
            return (self.tokenizer.bos_token or "") + "".join(f"{message['content']}\n\n" for message in messages)
        return str(self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False))

    def _ids(self, text: str, as_text: bool = False) -> list[int]:
        return list(
            self.tokenizer(text, add_special_tokens=False, split_special_tokens=as_text, verbose=False).input_ids
        )

    def choice_ids(self, request: Request) -> list[int]:
        """The first token of each choice, as it would follow the opening words."""
        start = len(self._ids(request.opening))
        ids = [self._ids(f"{request.opening} {choice}")[start] for choice in request.choices]
        if len(set(ids)) < len(ids):
            raise ProviderError(f"This model's tokenizer can't tell {request.choices} apart; use --verdict tag.")
        return ids

    @torch.inference_mode()
    def choose(self, request: Request) -> Json:
        """The log-probability of each choice, from one forward pass."""
        ids = self.encode(request.messages, request.opening)
        logits = self.network(torch.tensor([ids], device=self.device), logits_to_keep=1, use_cache=False).logits
        chosen = logits[0, -1].float().log_softmax(-1)[self.choice_ids(request)]
        logprobs = dict(zip(request.choices, chosen.tolist(), strict=True))
        return {"text": max(logprobs, key=logprobs.__getitem__), "logprobs": logprobs, "tokens": [len(ids), 1]}

    @torch.inference_mode()
    def write(self, request: Request, room: int, temperature: float) -> Json:
        ids = self.encode(request.messages, request.opening)
        room = min(room, self.window - len(ids))
        sampling = {"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}
        prompt = torch.tensor([ids], device=self.device)
        ends = self.network.generation_config.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        written = self.network.generate(
            prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=room, pad_token_id=ends[0], **sampling
        )[0, len(ids) :].tolist()
        finished = written[-1] in ends
        return {
            "text": request.opening + self.tokenizer.decode(written[:-1] if finished else written),
            "stop": "done" if finished else "cut",
            "tokens": [len(ids), len(written)],
        }
