"""Prints the coefficients of polynomials in this folder, and the error that each leaves.

Each is fitted by least squares at Chebyshev nodes, with weights that Lawson's iteration moves
towards the minimax fit. What is minimized is the relative error of the function's final result.
"""

from collections.abc import Callable
from typing import Any

import mpmath as mp

Function = Callable[[Any], Any]

mp.mp.dps = 70
NODES = 96
ROUNDS = 6


def fit(name: str, count: int, low: Any, high: Any, wanted: Function, weight: Function) -> None:
    """`weight(t)` is how much the result changes, relatively, with the polynomial at `t`."""
    shares = [(1 - mp.cospi(mp.mpf(2 * i + 1) / (2 * NODES))) / 2 for i in range(NODES)]
    nodes = [low + (high - low) * share for share in shares]
    rows = [[weight(t) * t**power for power in range(count)] for t in nodes]
    goals = [weight(t) * wanted(t) for t in nodes]
    stress = [mp.mpf(1)] * NODES
    for _ in range(ROUNDS):
        columns = [[s * row[k] for s, row in zip(stress, rows, strict=True)] for k in range(count)]
        normal = [[mp.fdot(a, b) for b in zip(*rows, strict=True)] for a in columns]
        terms = mp.lu_solve(normal, [mp.fdot(column, goals) for column in columns])
        errors = [abs(mp.fdot(row, terms) - goal) for row, goal in zip(rows, goals, strict=True)]
        stress = [s * error / max(errors) for s, error in zip(stress, errors, strict=True)]
    print(name, f"{float(max(errors)):.1e}", ", ".join(repr(float(term)) for term in terms))


def fit_odd(name: str, count: int, end: Any, function: Function) -> None:
    """(function(x) - x) / x^3, in powers of x^2."""

    def ratio(z: Any) -> Any:
        return function(mp.sqrt(z)) / mp.sqrt(z)

    fit(name, count, 0, end**2, lambda z: (ratio(z) - 1) / z, lambda z: z / ratio(z))


def main() -> None:
    end = mp.log(2) / 2
    fit("exp_f64", 11, -end, end, lambda r: (mp.expm1(r) - r) / r**2, lambda r: abs(r))
    fit_odd("tanh_f64", 11, 0.625, mp.tanh)
    fit("erf_f64", 12, 0, 1, lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, lambda _: 1)
    # The least weight keeps the tail falling where it no longer shows in the result.
    fit(
        "erf_tail_f64", 18, 0, 5, lambda t: mp.log(mp.erfc(t + 1)), lambda t: mp.erfc(t + 1) + 1e-15
    )
    for name, count in ("log_f32", 4), ("log_f64", 7):
        fit_odd(name, count, 3 - mp.sqrt(8), mp.atanh)
    for name, count in ("sin_f32", 3), ("sin_f64", 6):
        fit_odd(name, count, mp.pi / 4, mp.sin)
    for name, count in ("cos_f32", 4), ("cos_f64", 7):
        fit(name, count, 0, (mp.pi / 4) ** 2, lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, lambda z: z)
    for name, count in ("atan_f32", 8), ("atan_f64", 20):
        fit_odd(name, count, 1, mp.atan)


if __name__ == "__main__":
    main()
