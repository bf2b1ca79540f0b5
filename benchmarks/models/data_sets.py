"""The inputs of the test models. Each public function gives those of all of a model's data sets."""

from collections.abc import Sequence

import networks
import numpy as np
import transformers
from model_folder import Arrays

Shape = tuple[int, ...]

IMAGE_224 = (1, 3, 224, 224)
SENTENCES = (
    "A schedule changes how a program runs, and must never change what it computes.",
    "The ferry left the harbour at dawn, and by noon the coast was out of sight. " * 5,
    "Bring an umbrella.",
    "Nobody had wound the clock in the hall, so that it was always ten past four there. " * 30,
    "Seven is a prime number, but is ninety-one?",
)


def pictures(shapes: Sequence[Shape]) -> list[Arrays]:
    return [{"image": networks.picture(shape, seed).numpy()} for seed, shape in enumerate(shapes)]


def tokens(repository: str, shapes: Sequence[Shape]) -> list[Arrays]:
    """A sentence for each row, cut or padded to the length. The mask hides the padding."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    sets = []
    for first, (batch, length) in enumerate(shapes):
        rows = [SENTENCES[(first + row) % len(SENTENCES)] for row in range(batch)]
        found = tokenizer(rows, padding="max_length", max_length=length)
        names = [
            name for name in ("input_ids", "attention_mask", "token_type_ids") if name in found
        ]
        sets.append({name: np.array([row[:length] for row in found[name]]) for name in names})
    return sets
