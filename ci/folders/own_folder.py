"""The scripts' side of the rule for writing: see docs/files.md."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

MARK = ".tilesmith"


def claim(folder: Path, script: str) -> None:
    """Make `folder` the script's own, to fill and to empty. Exit with 2 if it is another's."""
    mark = folder / MARK
    try:
        if mark.is_file() and mark.read_text().strip() == script:
            return
        folder.mkdir(parents=True, exist_ok=True)
        if (other := next(folder.iterdir(), None)) is None:
            write_whole(mark, script + "\n")
            return
        cause = f"it holds {other}, which {script} cannot tell for its own. Name another folder"
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        cause = str(error.strerror)
    print(f"error: cannot write {folder}: {cause}", file=sys.stderr)
    sys.exit(2)


def empty(folder: Path, script: str) -> None:
    """Claim it, and remove what an earlier run left."""
    claim(folder, script)
    shutil.rmtree(folder)
    claim(folder, script)


def write_whole(path: Path, text: str) -> None:
    """Replace a file of a claimed folder in one step. Exit with 3 if the disk is full."""
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            draft = Path(scratch, path.name)
            draft.write_text(text)
            draft.replace(path)
    except PermissionError:
        raise
    except OSError as error:
        print(f"error: cannot write {path}: {error.strerror}", file=sys.stderr)
        sys.exit(3)
