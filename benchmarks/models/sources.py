"""The three ways to get a model's file: export it, download it, or convert another.

Each has `write`, which writes the file and returns the outputs that it should give on each data
set, as far as they are known without it.
"""

import inspect
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import huggingface_hub
import runtime
import torch
from model_folder import MODELS, Arrays
from torch.utils._pytree import tree_leaves

# The names of a tensor's open dimensions, by axis.
Axes = dict[int, str]


def tensors(arrays: Arrays) -> tuple[torch.Tensor, ...]:
    return tuple(map(torch.from_numpy, arrays.values()))


@dataclass(frozen=True)
class Exported:
    """A PyTorch module that takes its inputs by position."""

    module: Callable[[], torch.nn.Module]
    outputs: Sequence[str] = ("logits",)
    # By the name of the input. Only the TorchScript exporter must be told of the outputs' too.
    open_axes: Mapping[str, Axes] = field(default_factory=dict)
    # The torch.export exporter, which writes external data. Otherwise the TorchScript one.
    dynamo: bool = True
    optimize: bool = True
    opset: int | None = None

    def write(self, model: Path, data_sets: list[Arrays]) -> list[Arrays]:
        module = self.module().eval()
        # torch.export takes an extent of 0 or 1 for a constant.
        example = max(data_sets, key=self.least_open_extent)
        torch.onnx.export(
            module,
            tensors(example),
            str(model),
            input_names=list(example),
            output_names=list(self.outputs),
            dynamo=self.dynamo,
            dynamic_shapes=self.dynamic_shapes(module, example) if self.dynamo else None,
            dynamic_axes=None if self.dynamo else self.open_axes,
            optimize=self.optimize,
            opset_version=self.opset,
            verbose=False,
        )
        return [self.run(module, inputs) for inputs in data_sets]

    def least_open_extent(self, inputs: Arrays) -> int:
        extents = (x.shape[axis] for n, x in inputs.items() for axis in self.open_axes.get(n, {}))
        return min(extents, default=0)

    def dynamic_shapes(self, module: torch.nn.Module, example: Arrays) -> object:
        """The open axes, nested as the parameters of `forward` are."""
        if not self.open_axes:
            return None
        axes = [self.open_axes.get(name) for name in example]
        return tuple(inspect.signature(module.forward).bind(*axes).arguments.values())

    def run(self, module: torch.nn.Module, inputs: Arrays) -> Arrays:
        with torch.no_grad():
            values = tree_leaves(module(*tensors(inputs)))
        return {name: value.numpy() for name, value in zip(self.outputs, values, strict=True)}


@dataclass(frozen=True)
class Published:
    """An ONNX file on Hugging Face."""

    repository: str
    file: str

    def write(self, model: Path, data_sets: list[Arrays]) -> list[Arrays]:
        shutil.copyfile(huggingface_hub.hf_hub_download(self.repository, self.file), model)
        return []


@dataclass(frozen=True)
class Converted:
    """What a tool makes of the folder `original`, which must be there already."""

    original: str
    convert: Callable[[Path, Path], None]

    def write(self, model: Path, data_sets: list[Arrays]) -> list[Arrays]:
        original = MODELS / self.original / "model.onnx"
        self.convert(original, model)
        return list(map(runtime.load(original), data_sets))
