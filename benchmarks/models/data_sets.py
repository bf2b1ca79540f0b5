"""The inputs of the test models. A list has those of each of a model's data sets."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import huggingface_hub
import language_models
import networks
import numpy as np
import torch
import transformers
from generation import empty_cache, step_inputs
from language_models import CachedDecoder
from model_folder import Arrays
from sources import tensors

Shape = tuple[int, ...]

IMAGE_224 = (1, 3, 224, 224)
SENTENCES = (
    "A schedule changes how a program runs, and must never change what it computes.",
    "The ferry left the harbour at dawn, and by noon the coast was out of sight. " * 5,
    "Bring an umbrella.",
    "Nobody had wound the clock in the hall, so that it was always ten past four there. " * 30,
    "Seven is a prime number, but is ninety-one?",
)
# "Hello there." and "The ferry left at dawn.", as the speech models take them.
PHONEMES = ("həlˈoʊ ðˈɛɹ.", "ðə fˈɛɹi lˈɛft æt dˈɔːn.")  # noqa: RUF001
PIPER = "rhasspy/piper-voices"
PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"


def published_json(repository: str, file: str) -> Any:
    return json.loads(Path(huggingface_hub.hf_hub_download(repository, file)).read_bytes())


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


def decoder_steps(
    network: Callable[[], CachedDecoder], sizes: Sequence[tuple[int, int, int]]
) -> list[Arrays]:
    """Random tokens, for each batch, length and past length. The cache is that of earlier ones."""
    decoder = network().eval()
    config = decoder.model.config
    generator = np.random.default_rng(0)
    sets = []
    for batch, length, past in sizes:
        ids = generator.integers(config.vocab_size, size=(batch, past + length))
        cache = empty_cache(config, batch)
        if past:
            with torch.no_grad():
                _, *present = decoder(*tensors(step_inputs(ids[:, :past], cache)))
            cache = [values.numpy() for values in present]
        sets.append(step_inputs(ids[:, past:], cache))
        # In every row but the first, the mask hides the later half of the past.
        sets[-1]["attention_mask"][1:, past // 2 : past] = 0
    return sets


def sequences(shapes: Sequence[Shape]) -> list[Arrays]:
    generator = np.random.default_rng(0)
    return [{"sequence": generator.standard_normal(shape, np.float32)} for shape in shapes]


def translations(sizes: Sequence[tuple[int, int, int]]) -> list[Arrays]:
    """For each batch, length and decoder's length. The decoder is given the same sentences."""
    sources = tokens(language_models.T5, [(batch, length) for batch, length, _ in sizes])
    targets = tokens(language_models.T5, [(batch, length) for batch, _, length in sizes])
    # T5's decoder starts from token 0.
    return [
        {**source, "decoder_input_ids": np.pad(target["input_ids"][:, :-1], [(0, 0), (1, 0)])}
        for source, target in zip(sources, targets, strict=True)
    ]


def spectrograms(batches: Sequence[int]) -> list[Arrays]:
    """Of ten seconds of a wavering tone over noise, which Whisper pads to thirty."""
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(language_models.WHISPER)
    generator = np.random.default_rng(0)
    time = np.arange(0, 10, 1 / extractor.sampling_rate)
    sets = []
    for batch in batches:
        pitch = generator.uniform(100, 1000, (batch, 1))
        sound = np.sin(2 * np.pi * pitch * (time + np.sin(5 * time) / 20))
        sound += generator.normal(0, 0.05, sound.shape)
        found = extractor(sound, sampling_rate=extractor.sampling_rate, return_tensors="np")
        sets.append({"input_features": found["input_features"]})
    return sets


def transcripts(shapes: Sequence[Shape]) -> list[Arrays]:
    """Random tokens, and what Whisper's encoder makes of a sound for each row."""
    encoder = language_models.whisper_encoder()
    sounds = spectrograms([batch for batch, _ in shapes])
    generator = np.random.default_rng(0)
    sets = []
    for shape, sound in zip(shapes, sounds, strict=True):
        ids = generator.integers(encoder.config.vocab_size, size=shape)
        with torch.no_grad():
            encoded = encoder(*tensors(sound)).last_hidden_state.numpy()
        sets.append({"input_ids": ids, "encoder_hidden_states": encoded})
    return sets


def piper_phonemes() -> list[Arrays]:
    """Between marks for the start and the end, with a blank after each."""
    ids = published_json(PIPER, f"{PIPER_VOICE}.json")["phoneme_id_map"]
    rows = [[ids[mark][0] for mark in "_".join(f"^{text}$")] for text in PHONEMES]
    # The noise of the sound, the length of each phoneme, and the noise of those lengths.
    scales = np.array([0, 1, 0], np.float32)
    return [
        {"input": np.array([row]), "input_lengths": np.array([len(row)]), "scales": scales}
        for row in rows
    ]


def kokoro_phonemes() -> list[Arrays]:
    """With a random vector in place of a voice."""
    ids = published_json(KOKORO, "tokenizer.json")["model"]["vocab"]
    generator = np.random.default_rng(0)
    return [
        {
            "input_ids": np.array([[ids[mark] for mark in f"${text}$"]]),
            "style": generator.normal(0, 0.1, (1, 256)).astype(np.float32),
            "speed": np.ones(1, np.float32),
        }
        for text in PHONEMES
    ]
