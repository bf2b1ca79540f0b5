"""Small edits to C++ source, of the kinds that people make by mistake.

They are found by pattern, which clang-format makes sound: only a binary operator has a space on
both sides. An edit that does not compile is the caller's to drop.
"""

import difflib
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SWAPS = [
    (r" < ", " <= "),
    (r" <= ", " < "),
    (r" > ", " >= "),
    (r" >= ", " > "),
    (r" == ", " != "),
    (r" != ", " == "),
    (r"\blt\(", "le("),
    (r"\ble\(", "lt("),
    (r"\bgt\(", "ge("),
    (r"\bge\(", "gt("),
    (r" [-+] 1\b(?!\.)", ""),
    (r" \+ (?!1\b)", " - "),
    (r" - (?!1\b)", " + "),
    (r" && ", " || "),
    (r" \|\| ", " && "),
    (r"\bmin\(", "max("),
    (r"\bmax\(", "min("),
]
# One whole statement that declares nothing: a call, an assignment, or either under a condition.
STATEMENT = re.compile(
    r"\s+(if \(.*\) [^{]+|for \(.*\) [^{]+|[\w.:>*\[\]-]+(\(.*\)| [-+*|&]?= .*)|[-+]{2}[\w.]+);"
)
INERT = re.compile(r'"(\\.|[^"\\])*"|\'(\\.|[^\'\\])\'|//.*|/\*.*?\*/')


@dataclass(frozen=True)
class Mutation:
    path: Path  # From the root of the checkout.
    lines: tuple[str, ...]
    place: int
    line: str

    @property
    def name(self) -> str:
        """The same for as long as the lines around it are."""
        around = "".join(self.lines[max(self.place - 1, 0) : self.place + 2])
        return f"{self.path.stem}-{hashlib.sha256((around + self.line).encode()).hexdigest()[:6]}"

    def edited(self) -> list[str]:
        return [*self.lines[: self.place], self.line, *self.lines[self.place + 1 :]]

    def diff(self) -> str:
        names = f"a/{self.path}", f"b/{self.path}"
        after = [line for line in self.edited() if line]
        return "".join(difflib.unified_diff(self.lines, after, *names))


def mutations_of(root: Path, path: Path) -> Iterator[Mutation]:
    lines = tuple((root / path).read_text().splitlines(keepends=True))
    before = ""
    for place, line in enumerate(lines):
        code = INERT.sub(lambda match: "_" * len(match[0]), line).rstrip()
        if not code.startswith(" "):
            before = code
            continue
        for pattern, other in SWAPS:
            for match in re.finditer(pattern, code):
                yield Mutation(
                    path, lines, place, line[: match.start()] + other + line[match.end() :]
                )
        begins_statement = not before.strip("_ ") or before.endswith((";", "{", "}"))
        if begins_statement and STATEMENT.fullmatch(code):
            yield Mutation(path, lines, place, "")
        before = code
