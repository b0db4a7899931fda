"""Times the local provider beside a plain transformers loop that judges one prompt at a time.

uv run python benchmarks/local_speed.py [MODEL]
"""

import asyncio
import sys
import time
from pathlib import Path

import torch

from judgekit.formats.answers import AnswerReader
from judgekit.jobs.reading import Reading
from judgekit.judging.comparer import Comparer
from judgekit.judging.pairs import pair_up
from judgekit.providers.local import LocalProvider
from judgekit.records.models import Judge

DEMO = Path(__file__).parents[1] / "examples" / "demo"

judge = Judge(model=f"local:{sys.argv[1] if sys.argv[1:] else 'HuggingFaceTB/SmolLM2-360M-Instruct'}")
reader, provider = AnswerReader(Reading(), []), LocalProvider(judge)
reader.read([DEMO / "chatty.jsonl", DEMO / "terse.jsonl"])
pairs = pair_up(reader.answers, ["chatty"], "terse", allow_missing=False, warnings=[])
requests = [Comparer(judge).request(game) for pair in pairs for game in (pair, pair.swapped())]
weights = provider.weights
letters = [weights.tokenizer(f" {letter}", add_special_tokens=False).input_ids[0] for letter in "AB"]


@torch.inference_mode()
def plain(request):
    ids = torch.tensor([weights.encode(request.messages, request.opening)], device=weights.device)
    return weights.network(ids, logits_to_keep=1, use_cache=False).logits[0, -1, letters].float().softmax(0)[0].item()


async def ours():
    slots = asyncio.Semaphore(judge.concurrency)

    async def one(request):
        async with slots:
            logprobs = (await provider.send(request, 1)).raw["logprobs"]
        return torch.tensor([logprobs["A"], logprobs["B"]]).softmax(0)[0].item()

    return await asyncio.gather(*map(one, requests))


plain(requests[0])
start = time.perf_counter()
alone = [plain(request) for request in requests]
middle = time.perf_counter()
batched = asyncio.run(ours())
ratio = (middle - start) / (time.perf_counter() - middle)
gap = max(abs(a - b) for a, b in zip(alone, batched, strict=True))
same = sum((a > 0.5) == (b > 0.5) for a, b in zip(alone, batched, strict=True))
print(f"{ratio:.2f} times as fast; {same}/{len(alone)} verdicts the same, within {gap:.1e}")
