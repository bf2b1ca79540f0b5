"""What TVM's analyzer says of an index expression."""

from collections.abc import Iterator
from typing import Any

from adapters.protocol import Json, Tell, inexpressible
from adapters.tvm.expressions import constant, spelt
from adapters.tvm.session import Session
from adapters.tvm.workloads import Names

# The last is the one that lowering calls, and is made of the others.
SIMPLIFIERS = ["rewrite_simplify", "canonical_simplify", "simplify"]
INFIX = {
    **{"Add": "+", "Sub": "-", "Mul": "*", "FloorDiv": "//", "FloorMod": "%"},
    **{"LT": "<", "LE": "<=", "GT": ">", "GE": ">=", "EQ": "==", "NE": "!="},
    **{"And": "and", "Or": "or"},
}
FUNCTIONS = {"Min": "min", "Max": "max", "Div": "truncdiv", "Mod": "truncmod"}
UNBOUNDED = 2**63 - 1


def nodes_of(e: Json) -> Iterator[Json]:
    yield e
    for operand in e.get("operands", []):
        yield from nodes_of(operand)


def in_our_syntax(e: Any) -> str:
    kind = type(e).__name__
    if kind == "IntImm":
        return str(bool(e.value)).lower() if "bool" in str(e.ty) else str(e.value)
    if kind == "Var":
        return str(e.name)
    if kind in INFIX:
        return f"({in_our_syntax(e.a)} {INFIX[kind]} {in_our_syntax(e.b)})"
    if kind in FUNCTIONS:
        return f"{FUNCTIONS[kind]}({in_our_syntax(e.a)}, {in_our_syntax(e.b)})"
    if kind == "Not":
        return f"(not {in_our_syntax(e.a)})"
    if kind == "Cast":
        return f"{'bool' if 'bool' in str(e.ty) else 'index'}({in_our_syntax(e.value)})"
    if kind == "Select":
        parts = [e.condition, e.true_value, e.false_value]
    elif kind == "Call" and e.op.name.endswith(".if_then_else"):
        parts = e.args
    else:
        raise inexpressible(f"its result has a {kind}")
    return f"select({', '.join(map(in_our_syntax, parts))})"


def setting_of(request: Json, names: Names) -> list[str]:
    """Lines that define `analyzer`, `assuming` and `e`."""
    for node in (*nodes_of(request["expression"]), *nodes_of(request["assuming"])):
        if node["type"] not in ("index", "bool"):
            raise inexpressible("it is about data")
        if node["op"].startswith("euc"):
            raise inexpressible("it has a Euclidean division")
    lines = ["import tvm", "from tvm.script import tirx as T", "", "analyzer = tvm.sym.Analyzer()"]
    for taken in ("analyzer", "assuming", "e", "said", "point"):
        names[f".{taken}"] = taken
    for variable in request["variables"]:
        name = variable["name"]
        ends = f"{constant('index', variable['min'])}, {constant('index', variable['max'] + 1)}"
        lines.append(f'{names[name]} = tvm.tirx.Var("{name}", "int64")')
        lines.append(f"analyzer.bind({names[name]}, tvm.ir.Range({ends}))")
    return [
        *lines,
        f"assuming = {spelt(request['assuming'], names)}",
        f"e = {spelt(request['expression'], names)}",
    ]


def asking(analysis: str) -> list[str]:
    return ["with analyzer.constraint_scope(assuming):", f"    said = analyzer.{analysis}(e)"]


def run(request: Json, tell: Tell) -> Json:
    session = Session()
    session.run(*setting_of(request, Names()))
    e = in_our_syntax(session.names["e"])
    claims = []

    def ask(analysis: str) -> Any:
        tell(where=analysis)
        session.run(*asking(analysis))
        return session.names["said"]

    if request["expression"]["type"] == "index":
        bound = ask("const_int_bound")
        ends = [(">=", bound.min_value), ("<=", bound.max_value)]
        holds = " and ".join(f"{e} {op} {end}" for op, end in ends if abs(end) < UNBOUNDED)
        claims.append({"by": "const_int_bound", "holds": holds or "true"})
        modular = ask("modular_set")
        rest = f"({e} - {modular.base})" + (f" % {modular.coeff}" if modular.coeff else "")
        claims.append({"by": "modular_set", "holds": f"{rest} == 0"})
    claims += [{"by": name, "equals": in_our_syntax(ask(name))} for name in SIMPLIFIERS]
    return {"claims": claims}


def script(request: Json, expected: Json | None) -> list[str]:
    names = Names()
    lines = setting_of(request, names)
    if not expected:
        bounds = ["const_int_bound", "modular_set"] * (request["expression"]["type"] == "index")
        return lines + [line for analysis in bounds + SIMPLIFIERS for line in asking(analysis)]
    lines += [*asking(expected["by"]), 'print(e, "=>", said)', "", "point = tvm.sym.Analyzer()"]
    for variable in request["variables"]:
        value = expected["at"].get(variable["name"], variable["min"])
        lines.append(f"point.bind({names[variable['name']]}, {constant('index', value)})")
    test = {
        "const_int_bound": "said.min_value <= actual <= said.max_value",
        "modular_set": "(actual - said.base) % (said.coeff or 2**64) == 0",
    }.get(expected["by"], "actual == point.simplify(said).value")
    return [*lines, "actual = point.simplify(e).value", f"assert {test}, actual"]
