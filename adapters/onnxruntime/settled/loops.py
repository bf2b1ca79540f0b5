"""Loops."""

from adapters.onnxruntime.settled.kind import BOTH, Case, settled


@settled(*BOTH, of="Loop Scan")
def stack_of_no_rows(case: Case) -> bool:
    """No trip shows the shape of a row, so ONNX Runtime gives what the body happens to declare."""
    return case.ours.size == 0 and case.theirs is not None and case.theirs.size == 0
