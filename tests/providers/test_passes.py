"""Batched passes against one prompt at a time, on tiny networks with random weights."""

import random

import pytest


@pytest.fixture(params=["Llama", "GPT2", "Mistral"])
def network(request, torch_installed):
    import torch
    import transformers

    sizes = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"num_key_value_heads": 2, "intermediate_size": 32, "initializer_range": 0.3}
    sizes |= {"sliding_window": 16} if request.param == "Mistral" else {}
    torch.manual_seed(0)
    config = getattr(transformers, f"{request.param}Config")(**sizes, bos_token_id=0, eos_token_id=0)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def test_sharing_prefixes_changes_no_probability_and_saves_tokens(network):
    import torch

    from judgekit.providers.passes import next_tokens

    def text(low, high):
        return chance.choices(range(50), k=chance.randint(low, high))

    chance = random.Random(0)
    template, prompts = text(40, 40), [[7]]
    for _ in range(8):
        asked, a, b = template + text(1, 60), text(1, 30), text(1, 30)
        prompts += [asked + a + b, asked + b + a]
    prompts += [prompts[1], prompts[3][:-5]]
    alone = [network(torch.tensor([ids])).logits[0, -1].log_softmax(-1) for ids in prompts]

    read = []
    network.get_input_embeddings().register_forward_hook(lambda _, given, __: read.append(given[0].numel()))
    found = {place: row for batch in next_tokens(network, prompts) for place, row in batch.items()}

    torch.testing.assert_close([found[place] for place in range(len(prompts))], alone, atol=1e-4, rtol=0)
    assert len(read) < len(prompts)
    assert sum(read) < (1.15 if network.config.model_type == "mistral" else 0.6) * sum(map(len, prompts))
