"""Greedy generation with a language model whose key-value cache is among its inputs and outputs."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import language_models
import numpy as np
import runtime
import torch
import transformers
from language_models import SMOLLM2, cache_names
from model_folder import Arrays, UnfitError
from numpy.typing import NDArray

Cache = list[NDArray[Any]]

NEW_TOKENS = 64
# Of the best logit over the second. Below it, rounding could choose the token.
LEAST_LEAD = 2e-3
BARE_PROMPTS = ("Once", "The three laws of motion are")
CHAT_PROMPTS = (
    "Explain how a compiler works.",
    "Write a long story that begins like this. "
    + "The ferry left the harbour at dawn, and by noon the coast was out of sight. " * 6,
)


def empty_cache(config: transformers.PreTrainedConfig, batch: int) -> Cache:
    # GPT-2's configuration states neither, since its keys are shaped as its queries are.
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    size = getattr(config, "head_dim", config.hidden_size // config.num_attention_heads)
    empty = np.zeros((batch, heads, 0, size), np.float32)
    return [empty] * 2 * int(config.num_hidden_layers)


def step_inputs(ids: NDArray[Any], cache: Cache) -> Arrays:
    """Those for the tokens that follow what the cache holds."""
    batch, length = ids.shape
    past = cache[0].shape[2]
    return {
        "input_ids": ids,
        "attention_mask": np.ones((batch, past + length), np.int64),
        "position_ids": np.tile(np.arange(past, past + length), (batch, 1)),
        **dict(zip(cache_names("past_key_values", len(cache) // 2), cache, strict=True)),
    }


def generate(
    run: Callable[[Arrays], Arrays], prompt: list[int], cache: Cache
) -> tuple[list[int], float]:
    """The new tokens, and the least lead of any. The end-of-text token does not stop it."""
    tokens: list[int] = []
    least_lead = math.inf
    for _ in range(NEW_TOKENS):
        logits, *cache = run(step_inputs(np.array([tokens[-1:] or prompt]), cache)).values()
        second, best = np.sort(logits[0, -1])[-2:]
        least_lead = min(least_lead, float(best - second))
        tokens.append(int(logits[0, -1].argmax()))
    return tokens, least_lead


def store(folder: Path) -> str:
    """Writes SmolLM2's prompts and continuations as prompt_N.txt and generated_N.txt."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOLLM2)
    chats = [[{"role": "user", "content": text}] for text in CHAT_PROMPTS]
    texts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, tokenize=False)
    run = runtime.load(folder / "model.onnx")
    model = language_models.smollm2().model
    leads = []
    for number, prompt in enumerate(tokenizer([*BARE_PROMPTS, *texts])["input_ids"]):
        tokens, lead = generate(run, prompt, empty_cache(model.config, batch=1))
        if lead < LEAST_LEAD:
            raise UnfitError(f"after prompt {number}, a token leads by only {lead:.1e}")
        # One pass over the whole text, which uses no cache, predicts every token of it.
        with torch.no_grad():
            logits = model(torch.tensor([prompt + tokens[:-1]])).logits
        if logits[0, -NEW_TOKENS:].argmax(-1).tolist() != tokens:
            raise UnfitError(f"after prompt {number}, PyTorch generates other tokens")
        for kind, ids in (("prompt", prompt), ("generated", tokens)):
            (folder / f"{kind}_{number}.txt").write_text(" ".join(map(str, ids)) + "\n")
        leads.append(lead)
    return f"each generated token is PyTorch's, and leads by at least {min(leads):.1e}"
