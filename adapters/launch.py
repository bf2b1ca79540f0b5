"""Starts an adapter in a virtual environment of its own, which it makes if need be.

python3 launch.py NAME             serves requests
python3 launch.py NAME SCRIPT...   runs a script in that environment
python3 launch.py --installed NAME exits with 0 if that environment is there
"""

import fcntl
import hashlib
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def install(requirements: Path, environment: Path) -> None:
    pins = " ".join(requirements.read_text().split())
    print(json.dumps({"note": f"Installing into {environment}: {pins}"}), flush=True)
    pip = [str(environment / "bin/python"), "-m", "pip", "--disable-pip-version-check"]
    steps: list[tuple[list[str | Path], str]] = [
        ([sys.executable, "-m", "venv", "--clear", environment], "On Debian, install python3-venv"),
        ([*pip, "install", "--quiet", "-r", requirements], "It needs PyPI, or a mirror for pip"),
    ]
    for command, advice in steps:
        if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode != 0:
            sys.exit(f"{requirements.parent.name} could not be installed. {advice}")


def place_for(name: str) -> Path:
    pins = (FOLDER / name / "requirements.txt").read_bytes()
    digest = hashlib.sha256(pins + sys.version.encode()).hexdigest()[:12]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "tilesmith/adapters" / f"{name}-{digest}"


def environment_for(name: str) -> Path:
    environment = place_for(name)
    environment.parent.mkdir(parents=True, exist_ok=True)
    with environment.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # The mark is made last, so an install that was interrupted is done again.
        if not (environment / "installed").exists():
            install(FOLDER / name / "requirements.txt", environment)
            (environment / "installed").touch()
    return environment


def main(name: str, *script: str) -> None:
    if name == "--installed":
        sys.exit(0 if (place_for(script[0]) / "installed").exists() else 1)
    environment = environment_for(name)
    python = str(environment / "bin/python")
    if script:
        os.execv(python, [python, "-I", *script])
    if Path(sys.prefix) != environment:
        # Memory that was never written then holds the same nonsense in every run.
        variables = {**os.environ, "MALLOC_PERTURB_": "165", "OPENBLAS_NUM_THREADS": "1"}
        os.execve(python, [python, "-I", __file__, name], variables)
    sys.path.append(str(FOLDER.parent))
    runpy.run_module(f"{FOLDER.name}.{name}", run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
