"""The pieces of Markdown that the reports of ci/bench share."""

from collections.abc import Iterable, Sequence

from bench_contenders import CONTENDERS, Results, fastest_peer, speed


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"


def speed_cell(results: Results, key: str) -> str:
    return f"{ratio:.2f}" if (ratio := speed(results, key)) else ""


def peer_cell(results: Results) -> str:
    return CONTENDERS[peer].label if (peer := fastest_peer(results)) else "none"


def failures(cases: dict[str, Results], keys: Iterable[str]) -> str:
    return "".join(
        f"- {CONTENDERS[key].label} cannot run {name}: {results[key]['cannot_run']}\n"
        for key in keys
        for name, results in cases.items()
        if "cannot_run" in results.get(key, {})
    )
