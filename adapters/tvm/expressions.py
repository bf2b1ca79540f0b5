"""Tilesmith's expressions as TVMScript, with the same meaning."""

from collections.abc import Mapping

from adapters.arrays import TYPES
from adapters.protocol import Json

DTYPES = {**TYPES, "index": "int64"}
INFIX = {"+", "-", "*", "/", "//", "%", "<", "<=", ">", ">=", "==", "!="}
FUNCTIONS = {"select": "if_then_else", "rint": "nearbyint", "and": "And", "or": "Or", "not": "Not"}
QUOTIENTS = {"//", "truncdiv", "eucdiv"}
REMAINDERS = {"%", "truncmod", "eucmod"}


def constant(type_name: str, value: int | float | str) -> str:
    if type_name == "bool":
        return f"T.bool({bool(value)})"
    if isinstance(value, str):
        value = f'"{value}"' if value[-1] in "fn" else repr(float(value))
    return f"T.{DTYPES[type_name]}({value})"


def is_positive(e: Json) -> bool:
    return bool(e["op"] == "const" and e["value"] > 0)


def cast(e: Json, operand: str) -> str:
    source, target = e["operands"][0]["type"], e["type"]
    if target == "bool":
        return operand if source == "bool" else f"({operand} != {constant(source, 0)})"
    if (source, target) == ("u64", "index"):
        operand = f"T.min({operand}, T.uint64({2**63 - 1}))"
    return operand if DTYPES[source] == DTYPES[target] else f'T.Cast("{DTYPES[target]}", {operand})'


def division(e: Json, a: str, b: str) -> str:
    op, zero = e["op"], constant(e["type"], 0)
    if op.startswith("trunc"):
        return f"T.{op}({a}, {b})"
    floor = f"({a} {'//' if op in QUOTIENTS else '%'} {b})"
    if not op.startswith("euc") or is_positive(e["operands"][1]) or e["type"][0] == "u":
        return floor
    other = f"{floor} + {constant(e['type'], 1)}" if op in QUOTIENTS else f"{floor} - {b}"
    return f"T.Select({a} % {b} < {zero}, {other}, {floor})"


def guarded_division(e: Json, a: str, b: str) -> str:
    """Data may be divided by zero, which TVM leaves undefined."""
    divisor = e["operands"][1]
    if e["type"] == "index" or (divisor["op"] == "const" and divisor["value"] != 0):
        return division(e, a, b)
    zero = constant(e["type"], 0)
    instead = zero if e["op"] in QUOTIENTS else a
    if divisor["op"] == "const":
        return instead
    return f"T.if_then_else({b} == {zero}, {instead}, {division(e, a, b)})"


def spelt(e: Json, names: Mapping[str, str]) -> str:
    op = e["op"]
    if op == "const":
        return constant(e["type"], e["value"])
    if op == "var":
        return names[e["name"]]
    parts = [spelt(operand, names) for operand in e["operands"]]
    # Beside an int64, a bare number is one too.
    types = [operand["type"] for operand in e["operands"]]
    if op == "load" or (types == ["index", "index"] and e["operands"][0]["op"] != "const"):
        for place, operand in enumerate(e["operands"]):
            if op != "load" and operand["op"] == "const" and abs(operand["value"]) < 2**31:
                parts[place] = str(operand["value"])
    if op == "load":
        return f"{names[e['name']]}[{', '.join(parts) or '()'}]"
    if op == "cast":
        return cast(e, parts[0])
    if op in QUOTIENTS | REMAINDERS:
        return guarded_division(e, *parts)
    if op == "neg":
        return f"({constant(e['type'], 0)} - {parts[0]})"
    if op == "fma":
        return f"({parts[0]} * {parts[1]} + {parts[2]})"
    if op == "expm1":
        return f"(T.exp({parts[0]}) - {constant(e['type'], 1)})"
    if op in ("min", "max") and e["type"] == "bool":
        op = "and" if op == "min" else "or"
    if op in INFIX:
        return f"({parts[0]} {op} {parts[1]})"
    return f"T.{FUNCTIONS.get(op, op)}({', '.join(parts)})"
