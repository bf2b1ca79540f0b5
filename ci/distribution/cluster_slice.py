"""What a node of the cluster does: a short campaign of its own, from a sample of the corpus."""

import ctypes
import signal
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

# By their paths in a campaign's folder.
Files = dict[str, bytes]

# The last cases to add coverage are those that the sample was furthest from.
MOST_RETURNED_A_TARGET = 25
SHORTEST_SLICE = 5
PR_SET_PDEATHSIG = 1


class SliceError(Exception):
    """A campaign could not run, or could not be merged."""


def unpack(files: Files, folder: Path) -> None:
    for name, contents in files.items():
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise SliceError(f"{name} is outside the campaign's folder")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)


def pack(paths: list[Path], folder: Path) -> Files:
    return {str(p.relative_to(folder)): p.read_bytes() for p in paths if p.is_file()}


def end_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def run_slice(command: list[str], corpus: Files, end: float) -> Files:
    """Return the report, the findings and the newest of the corpus.

    `end` is by the calendar, since a slice may wait for its CPU. If it is too near, nothing runs.
    """
    if (seconds := end - time.time()) < SHORTEST_SLICE / 2:
        return {}
    command = [*command, "--time", f"{seconds:.1f}s"]
    with TemporaryDirectory(prefix="tilesmith-slice-") as name:
        folder = Path(name)
        unpack(corpus, folder)
        try:
            finished = subprocess.run(
                [*command, "--out", name], capture_output=True, preexec_fn=end_with_parent
            )
        except OSError as error:
            raise SliceError(f"cannot run {command[0]}: {error.strerror}") from error
        if finished.returncode < 0:
            raise ChildProcessError(signal.strsignal(-finished.returncode))
        if finished.returncode > 1:
            raise SliceError(finished.stderr.decode(errors="replace").strip())
        paths = [folder / "format", folder / "report.json", *folder.glob("findings/**/*")]
        for target in folder.glob("corpus/*"):
            new = [p for p in target.iterdir() if str(p.relative_to(folder)) not in corpus]
            paths += sorted(new, key=lambda p: p.stat().st_mtime)[-MOST_RETURNED_A_TARGET:]
        return pack(paths, folder)
