"""The files that the manual's commands name, made when one of them first does."""

import re
import shutil
import struct
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MATMUL = """input A: f32[8, 8]
output C[i<8, j<8]: f32 = sum(k<8; A[i, k] * A[k, j])
"""
IMAGE = [float(i % 7 - 3) for i in range(3 * 8 * 8)]


def message(*fields: tuple[int, int | str | bytes]) -> bytes:
    """In the encoding of protocol buffers."""

    def varint(n: int) -> bytes:
        return bytes([n]) if n < 128 else bytes([n % 128 + 128]) + varint(n // 128)

    def field(number: int, value: int | str | bytes) -> bytes:
        if isinstance(value, int):
            return varint(number * 8) + varint(value)
        data = value.encode() if isinstance(value, str) else value
        return varint(number * 8 + 2) + varint(len(data)) + data

    return b"".join(field(*one) for one in fields)


def floats(values: list[float]) -> bytes:
    return struct.pack(f"<{len(values)}f", *values)


def tensor(name: str, shape: list[int], values: list[float]) -> bytes:
    return message(*((1, n) for n in shape), (2, 1), (8, name), (9, floats(values)))


def write_model(path: Path) -> None:
    """A convolution that adds up its whole image, with one data set."""
    shape = [1, 3, 8, 8]
    dimensions = message(*((1, message((1, n))) for n in shape))
    graph = message(
        (1, message((1, "image"), (1, "w"), (2, "logits"), (4, "Conv"))),
        (5, tensor("w", shape, [1.0] * len(IMAGE))),
        (11, message((1, "image"), (2, message((1, message((1, 1), (2, dimensions))))))),
        (12, message((1, "logits"))),
    )
    data = path.parent / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    path.write_bytes(message((1, 8), (7, graph), (8, message((2, 17)))))
    (data / "input_0.pb").write_bytes(tensor("image", shape, IMAGE))
    (data / "output_0.pb").write_bytes(tensor("logits", [1] * 4, [sum(IMAGE)]))


def write_image(path: Path) -> None:
    header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (1, 3, 8, 8)}".ljust(117) + b"\n"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + floats(IMAGE))


def campaign(path: Path) -> None:
    """With one finding, of a fault that was planted then and is gone now."""
    if not Path("planted").exists():
        command = "tilesmith fuzz --plant split-division --first --jobs 1 --seed 1 --time 10m"
        subprocess.run([*command.split(), "--out", "planted"], capture_output=True, check=False)
    shutil.copytree("planted", path)
    Path("regressions").mkdir(exist_ok=True)


def clean_campaign(path: Path) -> None:
    command = f"tilesmith fuzz simplify --cases 20 --jobs 1 --out {path}"
    subprocess.run(command.split(), capture_output=True, check=True)


def stand_in(script: str, path: Path) -> None:
    """For a program that needs another machine, or the kernel's leave."""
    program = Path("bin", path.name)
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)


FILES: dict[str, Callable[[Path], object]] = {
    r"(models/\w+/)?model\.onnx": write_model,
    r"model-folder": lambda path: write_model(path / "model.onnx"),
    r"(cat|image)\.npy": write_image,
    r"image\.bin": lambda path: path.write_bytes(floats(IMAGE)),
    r"(matmul|kernel)\.tile": lambda path: path.write_text(MATMUL),
    r"big\.tile": lambda path: path.write_text(
        MATMUL + "output D[i<9]: i32 = i32(truncdiv(i * 2 - 5, 2))\n"
    ),
    r"my-corpus": Path.mkdir,
    r"(examples|corpus/[\w-]+|regressions/\w+)": lambda path: shutil.copytree(ROOT / path, path),
    r"night(?=/| *$| -o)(?<!--out night)": campaign,
    r"monday|tuesday|desk|laptop": clean_campaign,
    r"ssh": partial(stand_in, 'shift; exec "$@"'),
    r"scp": partial(stand_in, 'test -x "$1"'),
    r"perf": partial(stand_in, 'shift; exec "$@"'),
}


def provide(command: str) -> str:
    """Returns the command with a finding's real name for NAME."""
    for pattern, make in FILES.items():
        for match in re.finditer(rf"(?<![\w/.-])(?:{pattern})(?![\w.-])", command):
            if not Path(match[0]).exists():
                make(Path(match[0]))
    if "findings/NAME" in command:
        return command.replace("NAME", next(Path("night/findings").iterdir()).name)
    return command
