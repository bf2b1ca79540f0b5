"""Runs Python text in TVM, so that what is tested is what a finding's script says."""

import linecache
import re
import traceback
from pathlib import PurePath
from typing import Any

import tvm

from adapters.protocol import UnansweredError, inexpressible, refused

# TVM raises its InternalError for these too, but says in so many words what it does not support.
LIMITS = [
    "Nested parallel loop is not supported",
    "Divide by zero",
    "Find divide by zero",
    "exceeds range of int64",
    "TensorRegion pattern match failed",
    "Could not parse mapping as sum of iterators",
    "'merge' requires at least 2 loop",
]


def outcome_of(error: Exception) -> UnansweredError:
    message = str(error).strip()
    if isinstance(error, tvm.s_tir.ScheduleError):
        reason = message.removeprefix("ScheduleError: ").partition("\n")[0]
        return refused(re.sub(r"\d+", "N", reason)[:120])
    if limit := next((limit for limit in LIMITS if limit in message), None):
        return refused(limit)
    if "unknown intrinsic" in message:
        return inexpressible("a function has no lowering for LLVM")
    if "values to unpack" in message:
        return inexpressible("its loop has other blocks")
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{PurePath(frame.filename).name}:{frame.lineno}"
    message = re.sub(r"0x[0-9a-f]+", "0x...", message)[:1000]
    if isinstance(error, ValueError | TypeError) and "Check failed" not in message:
        return refused(where, message)
    return UnansweredError("error", where=where, message=f"{type(error).__name__}: {message}")


class Session:
    def __init__(self) -> None:
        self.names: dict[str, Any] = {"__name__": "__main__"}

    def run(self, *lines: str) -> None:
        source = "\n".join([*lines, ""])
        # TVMScript reads a function's source back.
        linecache.cache["case.py"] = (len(source), None, source.splitlines(True), "case.py")
        code = compile(source, "case.py", "exec")
        try:
            exec(code, self.names)
        except Exception as error:
            raise outcome_of(error) from error

    def value(self, expression: str) -> Any:
        self.run(f"_ = {expression}")
        return self.names["_"]
