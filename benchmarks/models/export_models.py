"""Exports models into models/NAME/, in ONNX's test layout.

The stored outputs are ONNX Runtime's. A model is kept only if those are also the outputs of what it
was made from, and if its data sets have clearly different outputs.
"""

import argparse
import logging
import shutil
import sys
import warnings
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx_ir  # type: ignore[import-not-found]
import onnxruntime
import runtime
import transformers
from model_folder import MODELS, Arrays, UnfitError, relative_error, write_data_set
from own_folder import claim
from recipes import RECIPES, Recipe
from sources import Converted

# Of the largest output: fifty times what `tilesmith check` lets pass.
LEAST_DIFFERENCE = 0.05


def distance(actual: Arrays, expected: Arrays) -> float:
    return max(relative_error(actual[name], expected[name]) for name in expected)


def difference(first: Arrays, second: Arrays) -> float:
    """The distance at the indices that both have, so that a shape alone makes no difference."""

    def cut(arrays: Arrays, other: Arrays) -> Arrays:
        return {name: x[tuple(map(slice, other[name].shape))] for name, x in arrays.items()}

    return distance(cut(first, second), cut(second, first))


def fill(recipe: Recipe, folder: Path) -> str:
    """Returns what was measured."""
    model = folder / "model.onnx"
    inputs = recipe.inputs()
    expected = recipe.source.write(model, inputs)
    nodes = onnx_ir.load(model).graph.all_nodes()
    if missing := set(recipe.operators) - {node.op_type for node in nodes}:
        raise UnfitError(f"it has no {min(missing)}")

    stored = list(map(runtime.load(model), inputs))
    if any(values.size == 0 for outputs in stored for values in outputs.values()):
        raise UnfitError("an output is empty")
    least = min(difference(*pair) for pair in combinations(stored, 2))
    report = f"its data sets differ by {least:.2f} of the largest output"
    error = max(map(distance, stored, expected), default=0.0)
    if expected:
        report += f", and lie within {error:.1e} of its source's"
    if least < LEAST_DIFFERENCE or error > recipe.tolerance:
        raise UnfitError(report)

    for number, outputs in enumerate(stored):
        write_data_set(folder, number, inputs[number], outputs if recipe.stores_outputs else {})
    return f"{report}; {recipe.finish(folder)}" if recipe.finish else report


def export(name: str) -> None:
    """Replaces the model's folder, once the new one is complete."""
    recipe, folder = RECIPES[name], MODELS / name
    if isinstance(recipe.source, Converted) and not (MODELS / recipe.source.original).exists():
        export(recipe.source.original)
    if folder.exists():
        claim(folder, "ci/models")
    with TemporaryDirectory(dir=MODELS, prefix=".") as scratch:
        draft = Path(scratch, name)
        claim(draft, "ci/models")
        try:
            report = fill(recipe, draft)
        except UnfitError as error:
            sys.exit(f"error: {name} is not kept: {error}")
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    print(f"models/{name}: {report}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/models", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RECIPES))
    parser.add_argument("--force", action="store_true", help="export again what is already there")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(RECIPES):
        parser.error(f"no model is called {min(unknown)}; there are {', '.join(RECIPES)}")

    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    transformers.logging.disable_progress_bar()
    onnxruntime.set_default_logger_severity(3)
    MODELS.mkdir(exist_ok=True)
    for name in arguments.names or RECIPES:
        if (MODELS / name).exists() and not arguments.force:
            print(f"models/{name} is already there")
        else:
            export(name)


if __name__ == "__main__":
    main()
