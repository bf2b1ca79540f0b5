"""A process for one runtime, so that a crash or a hang ends only that one's case."""

import importlib
import os
import pickle
import re
import select
import signal
import subprocess
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from bench_case import ROOT
from bench_job import CannotRunError, Job, Loaded, median_ms, milliseconds

LONGEST_REASON = 200


class Worker:
    """Calls the methods of a `Runtime` in that process, which starts when it is needed."""

    def __init__(self, runtime: str, log: Path, timeout: float | None = None) -> None:
        self.runtime, self.log, self.timeout = runtime, log, timeout
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        # In the environment, which the processes that TVM starts have too.
        paths = [Path(__file__).parent, ROOT / "examples", os.environ.get("PYTHONPATH", "")]
        with self.log.open("a") as log:
            return subprocess.Popen(
                [sys.executable, __file__, self.runtime],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, paths))},
                # So that it can be ended with the programs that it has started.
                process_group=0,
            )

    def call(self, method: str, *arguments: object) -> Any:
        process = self.process = self.process or self.start()
        assert process.stdin and process.stdout
        try:
            os.write(process.stdin.fileno(), pickle.dumps((method, arguments)))
            if not select.select([process.stdout], [], [], self.timeout)[0]:
                self.close()
                raise CannotRunError(f"it does not answer in {self.timeout} s")
            answer = pickle.load(process.stdout)
        except (BrokenPipeError, EOFError):
            self.close()
            raise CannotRunError(f"it crashes, with the status {process.returncode}") from None
        if isinstance(answer, CannotRunError):
            raise answer
        return answer

    def close(self) -> None:
        if self.process:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
            self.process = None


class Runtime:
    def __init__(self, name: str) -> None:
        self.module = importlib.import_module(f"bench_{name}")
        self.loaded: Loaded | None = None

    def build(self, job: Job) -> Any:
        return self.module.build(job)

    def profile(self, job: Job, seconds: float) -> Any:
        return self.module.profile(job, seconds)

    def interfaces(self, job: Job, seconds: float) -> Any:
        return self.module.interfaces(job, seconds)

    def load(self, job: Job) -> dict[str, float]:
        """Also runs it for the first time, and checks its outputs."""
        self.loaded = None
        start = time.perf_counter()
        run, outputs = self.loaded = self.module.load(job)
        measured = {
            "load_s": time.perf_counter() - start,
            "first_ms": milliseconds(run),
            "peak_mb": peak_megabytes(),
            "error": job.case.error_of(outputs()),
        }
        job.require_close(measured["error"])
        return measured

    def time(self, seconds: float) -> float:
        assert self.loaded
        return median_ms(self.loaded[0], seconds)


def peak_megabytes() -> float:
    """That of `getrusage` starts at the peak of the parent."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def wait_until_idle() -> None:
    """A runtime's threads spin after a run, and would take a core from the next contender."""
    # The time of a running thread is counted at the scheduler's ticks, so a nap must outlast one.
    nap, deadline = 0.011, time.perf_counter() + 2
    while time.perf_counter() < deadline:
        before = time.process_time()
        time.sleep(nap)
        if time.process_time() - before < nap / 10:
            return
    raise CannotRunError("its threads do not come to rest")


def reason(error: Exception) -> CannotRunError:
    # OpenVINO names each place in its source that passed the error on.
    said = re.sub(r"(?m)^(Exception from|Check '.*' failed at) \S+$", "", str(error))
    text = " ".join(said.split()).replace(f"{ROOT}/", "") or repr(error)
    return CannotRunError(text[:LONGEST_REASON])


def serve(name: str) -> None:
    # What a runtime prints goes to the log, and not among the answers.
    answers = os.dup(1)
    os.dup2(2, 1)
    runtime = Runtime(name)
    with os.fdopen(0, "rb") as requests, os.fdopen(answers, "wb") as pipe:
        while requests.peek():
            method, arguments = pickle.load(requests)
            try:
                answer = getattr(runtime, method)(*arguments)
                wait_until_idle()
            except Exception as error:  # Each runtime has exceptions of its own.
                traceback.print_exc()
                answer = reason(error)
            pickle.dump(answer, pipe)
            pipe.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
