"""Each finding's script must fail, and as its record says: scripts_test.py NAME"""

import os
import re
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
LAUNCH = FOLDER.parent.parent / "adapters/launch.py"


def shows_its_fault(name: str, script: Path) -> bool:
    record = (
        script.with_suffix(".tile"),
        script.with_suffix(".arith"),
        script.parent / "finding.txt",
    )
    title = next(path for path in record if path.exists()).read_text().partition("\n")[0]
    kind, blame = title.removeprefix("# ").split(", blamed on ")
    # TVMScript's parser does not otherwise say where an error came from.
    environment = {**os.environ, "TVM_BACKTRACE": "1"}
    finished = subprocess.run(
        [sys.executable, LAUNCH, name, script], capture_output=True, text=True, env=environment
    )
    if kind == "crash":
        return finished.returncode < 0
    if kind != "internal-error":
        return "\nAssertionError" in finished.stderr
    if place := re.fullmatch(r"tvm:(.+):(\d+)", blame):
        return f'{place[1]}", line {place[2]},' in finished.stderr
    return "ONNXRuntimeError" in finished.stderr


def main(name: str) -> int:
    scripts = sorted((FOLDER / name).rglob("*.py"))
    silent = [script for script in scripts if not shows_its_fault(name, script)]
    print(*silent, f"{len(scripts) - len(silent)} of {len(scripts)} show their fault", sep="\n")
    return 0 if scripts and not silent else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
