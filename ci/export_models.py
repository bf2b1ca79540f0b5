"""Exports trained models into models/NAME/, in ONNX's test layout.

The stored outputs are PyTorch's own, and an export is kept only if ONNX Runtime reproduces them.
"""

import argparse
import logging
import shutil
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import onnxruntime
import timm
import torch
from model_folder import MODELS, TOLERANCE, relative_error, write_data_set

DATA_SETS = 2


@dataclass(frozen=True)
class Recipe:
    module: Callable[[], torch.nn.Module]
    input_shape: tuple[int, ...]
    # The torch.export exporter, which writes external data. Otherwise the TorchScript one.
    dynamo: bool


def resnet18() -> torch.nn.Module:
    return timm.create_model("resnet18.a1_in1k", pretrained=True)


RECIPES = {
    "resnet18": Recipe(resnet18, (1, 3, 224, 224), dynamo=True),
    "resnet18-torchscript": Recipe(resnet18, (1, 3, 224, 224), dynamo=False),
}


def export(recipe: Recipe, folder: Path) -> float:
    """Fills `folder`, and returns how far the export's outputs lie from PyTorch's."""
    module = recipe.module().eval()
    generator = torch.Generator().manual_seed(0)
    images = [torch.randn(recipe.input_shape, generator=generator) for _ in range(DATA_SETS)]
    torch.onnx.export(
        module,
        (images[0],),
        str(folder / "model.onnx"),
        input_names=["image"],
        output_names=["logits"],
        dynamo=recipe.dynamo,
        # One version of the exporter's optimizer folds batch norms wrongly.
        optimize=False,
        verbose=False,
    )
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    errors = []
    for number, image in enumerate(images):
        with torch.no_grad():
            expected = module(image).numpy()
        write_data_set(folder, number, {"image": image.numpy()}, {"logits": expected})
        errors.append(relative_error(session.run(None, {"image": image.numpy()})[0], expected))
    return max(errors)


def main() -> int:
    parser = argparse.ArgumentParser(prog="ci/models", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RECIPES))
    parser.add_argument("--force", action="store_true", help="export again what is already there")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(RECIPES):
        parser.error(f"no model is called {min(unknown)}; there are {', '.join(RECIPES)}")

    warnings.simplefilter("ignore", DeprecationWarning)
    warnings.simplefilter("ignore", FutureWarning)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    onnxruntime.set_default_logger_severity(3)
    MODELS.mkdir(exist_ok=True)
    for name in arguments.names or RECIPES:
        folder = MODELS / name
        if folder.exists() and not arguments.force:
            print(f"models/{name} is already there")
            continue
        with TemporaryDirectory(dir=MODELS, prefix=".") as scratch:
            draft = Path(scratch, name)
            draft.mkdir()
            error = export(RECIPES[name], draft)
            if error > TOLERANCE:
                print(f"error: {name}'s export is {error:.1e} from PyTorch", file=sys.stderr)
                return 1
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
        print(f"models/{name}: within {error:.1e} of PyTorch, relative to the largest output")
    return 0


if __name__ == "__main__":
    sys.exit(main())
