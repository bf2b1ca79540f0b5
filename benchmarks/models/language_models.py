"""Hugging Face's sequence models, as modules that take and return only tensors."""

from itertools import product

import torch
import transformers
from torch import Tensor, nn

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
WHISPER = "openai/whisper-tiny"
T5 = "google-t5/t5-small"


def cache_names(prefix: str, layers: int) -> list[str]:
    """As in the ONNX files that Hugging Face publishes."""
    return [f"{prefix}.{layer}.{part}" for layer, part in product(range(layers), ("key", "value"))]


class CachedDecoder(nn.Module):  # type: ignore[misc]
    """Takes new tokens and the keys and values of earlier ones, and returns those of all."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, mask: Tensor, positions: Tensor, *past: Tensor) -> list[Tensor]:
        cache = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        result = self.model(
            ids, attention_mask=mask, position_ids=positions, past_key_values=cache, use_cache=True
        )
        return [result.logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))]


class Translator(nn.Module):  # type: ignore[misc]
    """T5's encoder and decoder in one graph."""

    def __init__(self) -> None:
        super().__init__()
        # The exporter fails on a view in T5's default attention.
        self.model = transformers.T5ForConditionalGeneration.from_pretrained(
            T5, attn_implementation="eager"
        )

    def forward(self, ids: Tensor, mask: Tensor, decoder_ids: Tensor) -> Tensor:
        return self.model(ids, mask, decoder_input_ids=decoder_ids, use_cache=False).logits


class WhisperDecoder(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.model = whisper()

    def forward(self, ids: Tensor, encoded: Tensor) -> Tensor:
        return self.model(decoder_input_ids=ids, encoder_outputs=(encoded,), use_cache=False).logits


def smollm2() -> CachedDecoder:
    """The weights are published in bf16, in which ONNX Runtime does not compute on a CPU."""
    model = transformers.AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype=torch.float32)
    return CachedDecoder(model)


def distilgpt2() -> CachedDecoder:
    return CachedDecoder(transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2"))


def small_llama() -> CachedDecoder:
    """Its weights are large enough that attention is far from uniform."""
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=1000,
        hidden_size=128,
        intermediate_size=256,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.1,
    )
    return CachedDecoder(transformers.LlamaForCausalLM(config))


def whisper() -> nn.Module:
    return transformers.WhisperForConditionalGeneration.from_pretrained(WHISPER)


def whisper_encoder() -> nn.Module:
    return whisper().get_encoder()
