"""Exports models into models/NAME/, in ONNX's test layout.

The stored outputs are ONNX Runtime's. An export is kept only if those are PyTorch's too, and if its
data sets have clearly different outputs.
"""

import argparse
import logging
import shutil
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import huggingface_hub
import networks
import onnxruntime
import torch
import transformers
from model_folder import MODELS, TOLERANCE, Arrays, relative_error, write_data_set
from own_folder import claim

SENTENCES = (
    "A schedule changes how a program runs, and must never change what it computes.",
    "The ferry left the harbour at dawn, and by noon the coast was out of sight. " * 5,
)
DATA_SETS = len(SENTENCES)
# Of the largest output: fifty times what `tilesmith check` lets pass.
LEAST_DIFFERENCE = 0.05

Inputs = dict[str, torch.Tensor]


def image(shape: tuple[int, ...], number: int) -> Inputs:
    return {"image": networks.picture(shape, number)}


def tokens(repository: str, number: int) -> Inputs:
    """128 of them, of which the mask hides the padding."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    found = tokenizer(SENTENCES[number], padding="max_length", max_length=128, return_tensors="pt")
    return {name: found[name] for name in ("input_ids", "attention_mask", "token_type_ids")}


@dataclass(frozen=True)
class Exported:
    module: Callable[[], torch.nn.Module]
    inputs: Callable[[int], Inputs]
    outputs: tuple[str, ...] = ("logits",)
    # The torch.export exporter, which writes external data. Otherwise the TorchScript one.
    dynamo: bool = True

    def write(self, model: Path) -> list[Arrays]:
        """Returns PyTorch's outputs for each data set."""
        module = self.module().eval()
        example = self.inputs(0)
        torch.onnx.export(
            module,
            tuple(example.values()),
            str(model),
            input_names=list(example),
            output_names=list(self.outputs),
            dynamo=self.dynamo,
            # One version of the exporter's optimizer folds batch norms wrongly.
            optimize=False,
            verbose=False,
        )
        expected = []
        for number in range(DATA_SETS):
            with torch.no_grad():
                result = module(*self.inputs(number).values())
            values = [result] if isinstance(result, torch.Tensor) else result.values()
            expected.append({n: v.numpy() for n, v in zip(self.outputs, values, strict=True)})
        return expected


@dataclass(frozen=True)
class Published:
    repository: str

    def inputs(self, number: int) -> Inputs:
        return tokens(self.repository, number)

    def write(self, model: Path) -> list[Arrays]:
        """There is no PyTorch module to take outputs from."""
        shutil.copyfile(huggingface_hub.hf_hub_download(self.repository, "onnx/model.onnx"), model)
        return []


IMAGE_224 = partial(image, (1, 3, 224, 224))
RECIPES: dict[str, Exported | Published] = {
    "resnet18": Exported(networks.resnet18, IMAGE_224),
    "resnet18-torchscript": Exported(networks.resnet18, IMAGE_224, dynamo=False),
    "vgg16": Exported(networks.vgg16, IMAGE_224),
    "inception-v3": Exported(networks.inception_v3, partial(image, (1, 3, 299, 299))),
    "bert-base": Exported(
        networks.bert_base, partial(tokens, "google-bert/bert-base-uncased"), ("hidden", "pooled")
    ),
    "conv3d-48": Exported(networks.volume_network, partial(image, (1, 1, 48, 48, 48))),
    "conv3d-96": Exported(networks.volume_network, partial(image, (1, 1, 96, 96, 96))),
    "minilm": Published("Xenova/all-MiniLM-L6-v2"),
}


def distance(actual: Arrays, expected: Arrays) -> float:
    return max(relative_error(actual[name], expected[name]) for name in expected)


def fill(recipe: Exported | Published, folder: Path) -> str:
    """Returns what was measured. Exits if the model is unfit as a test."""
    from_pytorch = recipe.write(folder / "model.onnx")
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    names = [output.name for output in session.get_outputs()]
    stored = []
    for number in range(DATA_SETS):
        inputs = {name: values.numpy() for name, values in recipe.inputs(number).items()}
        stored.append(dict(zip(names, session.run(names, inputs), strict=True)))
        write_data_set(folder, number, inputs, stored[-1])

    difference = distance(stored[0], stored[1])
    report = f"its data sets differ by {difference:.2f} of the largest output"
    error = max(map(distance, stored, from_pytorch), default=0.0)
    if from_pytorch:
        report += f", and lie within {error:.1e} of PyTorch's"
    if difference < LEAST_DIFFERENCE or error > TOLERANCE:
        sys.exit(f"error: {folder.name} is not kept: {report}")
    return report


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/models", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RECIPES))
    parser.add_argument("--force", action="store_true", help="export again what is already there")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(RECIPES):
        parser.error(f"no model is called {min(unknown)}; there are {', '.join(RECIPES)}")

    warnings.simplefilter("ignore", DeprecationWarning)
    warnings.simplefilter("ignore", FutureWarning)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    onnxruntime.set_default_logger_severity(3)
    MODELS.mkdir(exist_ok=True)
    for name in arguments.names or RECIPES:
        folder = MODELS / name
        if folder.exists() and not arguments.force:
            print(f"models/{name} is already there")
            continue
        if folder.exists():
            claim(folder, "ci/models")
        with TemporaryDirectory(dir=MODELS, prefix=".") as scratch:
            draft = Path(scratch, name)
            claim(draft, "ci/models")
            report = fill(RECIPES[name], draft)
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
        print(f"models/{name}: {report}", flush=True)


if __name__ == "__main__":
    main()
