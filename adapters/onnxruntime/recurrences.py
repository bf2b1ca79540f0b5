"""Recurrent layers by the text of their operators, for what ONNX's evaluator passes over.

It ignores `sequence_lens`, `clip`, `input_forget` and most activations, and does not know ONNX
Runtime's quantized LSTM. Any other node is left to it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx.reference.op_run import OpRun

from adapters.arrays import Array

Function = Callable[[Array], Array]
States = list[Array]

QUANTIZED = "DynamicQuantizeLSTM"
LSTM_FUNCTIONS = ["Sigmoid", "Tanh", "Tanh"]
USUAL = {
    "RNN": ["Tanh"],
    "GRU": ["Sigmoid", "Tanh"],
    "LSTM": LSTM_FUNCTIONS,
    QUANTIZED: LSTM_FUNCTIONS,
}
# Each formula, and the defaults of the parameters that it takes.
FORMULAS: dict[str, tuple[Callable[..., Any], list[float]]] = {
    "Affine": (lambda x, a, b: a * x + b, [1, 0]),
    "Elu": (lambda x, a: np.where(x >= 0, x, a * np.expm1(x)), [1]),
    "HardSigmoid": (lambda x, a, b: np.clip(a * x + b, 0, 1), [float(np.float32(0.2)), 0.5]),
    "LeakyRelu": (lambda x, a: np.where(x >= 0, x, a * x), [float(np.float32(0.01))]),
    "Relu": (lambda x: np.maximum(x, 0), []),
    "ScaledTanh": (lambda x, a, b: a * np.tanh(b * x), [np.nan, np.nan]),
    "Sigmoid": (lambda x: 1 / (1 + np.exp(-x)), []),
    "Softplus": (lambda x: np.logaddexp(x, 0), []),
    "Softsign": (lambda x: x / (1 + np.abs(x)), []),
    "Tanh": (np.tanh, []),
    "ThresholdedRelu": (lambda x, a: np.where(x >= a, x, 0), [1]),
}


def function_of(name: str, given: list[list[float]]) -> Function:
    """It takes its parameters from the fronts of the lists of alphas and betas."""
    formula, defaults = FORMULAS[name]
    taken = [rest.pop(0) if rest else usual for usual, rest in zip(defaults, given, strict=False)]
    return lambda x: np.asarray(formula(x, *taken))


def dequantized(weights: Array, scale: Array, zero: Array) -> Array:
    each = (len(weights), 1, -1)
    real: Array = (weights.astype(float) - zero.reshape(each)) * scale.reshape(each)
    return np.swapaxes(real, 1, 2)


class Direction:
    """The formulas of one time step."""

    def __init__(
        self, op: str, given: dict[str, Any], functions: list[Function], *weights: Array
    ) -> None:
        self.op, self.given, self.functions = op, given, functions
        self.w, self.r, bias, self.peepholes = weights
        self.w_bias, self.r_bias = np.split(bias, 2)

    def gate(self, place: int, x: Array) -> Array:
        limit = self.given.get("clip") or np.inf
        return self.functions[place](np.clip(x, -limit, limit))

    def step(self, x: Array, h: Array, c: Array) -> States:
        fed, recalled = x @ self.w.T + self.w_bias, h @ self.r.T + self.r_bias
        if self.op == "RNN":
            return [self.gate(0, fed + recalled), c]
        if self.op == "GRU":
            last = 2 * h.shape[-1]
            z, r = np.split(self.gate(0, (fed + recalled)[:, :last]), 2, -1)
            if self.given.get("linear_before_reset"):
                reset = r * recalled[:, last:]
            else:
                reset = (r * h) @ self.r[last:].T + self.r_bias[last:]
            return [(1 - z) * self.gate(1, fed[:, last:] + reset) + z * h, c]
        i, o, f, g = np.split(fed + recalled, 4, -1)

        def peeping(x: Array, place: int, cell: Array) -> Array:
            has_peepholes = self.peepholes.size > 0
            return self.gate(
                0, x + np.split(self.peepholes, 3)[place] * cell if has_peepholes else x
            )

        i = peeping(i, 0, c)
        c = (1 - i if self.given.get("input_forget") else peeping(f, 2, c)) * c + i * self.gate(
            1, g
        )
        return [peeping(o, 1, c) * self.functions[2](c), c]


def layer(op: str, operands: Sequence[Any], given: dict[str, Any]) -> tuple[States, float]:
    """The results, and the largest magnitude of a state on the way."""
    padded: list[Any] = [*operands, *[None] * (8 - len(operands))]
    x, w, r, bias, lengths, h, c, peepholes, *grids = padded
    if op == QUANTIZED:
        w, r = dequantized(w, *grids[:2]), dequantized(r, *grids[2:])

    def time_first(a: Array) -> Array:
        return np.swapaxes(a, 0, 1) if given.get("layout") else a

    x = time_first(x)
    shape = (len(w), x.shape[1], r.shape[-1])
    states = [np.zeros(shape) if a is None else time_first(a).copy() for a in (h, c)]
    lengths = np.full(x.shape[1], len(x)) if lengths is None else lengths
    parameters = [[*(given.get(f"activation_{name}") or ())] for name in ("alpha", "beta")]
    functions = [
        function_of(name, parameters) for name in given.get("activations") or USUAL[op] * 2
    ]
    y, peak = np.zeros((len(x), *shape)), 0.0
    for d in range(len(w)):
        own_bias = np.zeros(2 * w.shape[1]) if bias is None else bias[d]
        own_peepholes = np.zeros(0) if peepholes is None else peepholes[d]
        direction = Direction(
            op, given, functions[d * len(USUAL[op]) :], w[d], r[d], own_bias, own_peepholes
        )
        for t in range(len(x))[:: -1 if d or given.get("direction") == "reverse" else 1]:
            running = t < lengths
            for state, new in zip(
                states, direction.step(x[t], states[0][d], states[1][d]), strict=True
            ):
                state[d, running] = new[running]
            y[t, d, running] = states[0][d, running]
            peak = float(np.abs(states).max(initial=peak))
    lasts = [time_first(np.where(lengths[:, None] > 0, state, 0)) for state in states]
    y = y.transpose(2, 0, 1, 3) if given.get("layout") else y
    return [y, *lasts], peak


def run_layer(self: Any, *operands: Any, **given: Any) -> Any:
    results, _ = layer(self.onnx_node.op_type, operands, given)
    return tuple(results[: len(self.onnx_node.output)])


def layers_for(node: Any) -> list[type]:
    """What the evaluator is to use in the place of its own operator."""
    ignored = {"activations", "clip", "input_forget"} & {each.name for each in node.attribute}
    if node.op_type in USUAL and (ignored or any(node.input[4:5]) or node.op_type == QUANTIZED):
        return [type(node.op_type, (OpRun,), {"op_domain": node.domain, "_run": run_layer})]
    return []
