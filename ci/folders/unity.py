"""The build compiles each folder as one unit: a generated file that includes its sources."""

import re
from pathlib import Path


def sources_of(unit: Path) -> list[Path]:
    if unit.parent.name != "Unity":
        return [unit]
    return [Path(name).resolve() for name in re.findall(r'#include "(.*)"', unit.read_text())]
