"""Keep the records of compiler/ in an lcov file, under their paths in the checkout.

Headers are included through links in the build folder, so their paths have to be resolved.
"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    records = {}
    for record in sys.stdin.read().split("end_of_record\n")[:-1]:
        first, _, rest = record.partition("\n")
        path = Path(first.removeprefix("SF:")).resolve()
        if path.is_relative_to(ROOT / "compiler") and not path.stem.endswith(("_test", "testing")):
            records[path.relative_to(ROOT)] = rest
    for path, rest in sorted(records.items()):
        print(f"SF:{path}\n{rest}end_of_record")


if __name__ == "__main__":
    main()
