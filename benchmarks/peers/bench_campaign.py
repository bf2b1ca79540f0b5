"""Times the named cases, and adds them to the stored results."""

import argparse
import json
import sys
from contextlib import ExitStack, closing
from typing import Any

from bench_case import TILESMITH, Case
from bench_cases import CASES, KERNELS
from bench_contenders import CONTENDERS, OURS, Entrant, ours_failed, speed, take_turns
from bench_job import CannotRunError, Job, output_of
from bench_report import AIM, plot, tables
from bench_worker import Worker
from own_folder import write_whole


def suffix(precision: str) -> str:
    return "" if precision == "f32" else f"-{precision}"


def job_for(key: str, case: Case, arguments: argparse.Namespace) -> Job:
    contender = CONTENDERS[key]
    precision = arguments.precision if contender.has_bf16 else "f32"
    seconds = arguments.tune_kernels if case.folder.name in KERNELS else arguments.tune_models
    folder = case.folder / (key + suffix(precision))
    return Job(case, folder, arguments.threads, precision, seconds if contender.is_tuned else 0)


def add_profile(entrant: Entrant, seconds: float) -> None:
    try:
        entrant.result["tasks"] = entrant.worker.call("profile", entrant.job, seconds)
    except CannotRunError as error:
        print(f"there is no profile: {error}", file=sys.stderr)


def measure(name: str, arguments: argparse.Namespace) -> Any:
    folder = arguments.out / name
    folder.mkdir(exist_ok=True)
    case = CASES[name](folder)
    entrants = {}
    with ExitStack() as stack:
        for key in arguments.contenders:
            print(f"{name}: preparing {CONTENDERS[key].label}", file=sys.stderr)
            job = job_for(key, case, arguments)
            log = job.folder.with_suffix(".log")
            log.unlink(missing_ok=True)
            worker = stack.enter_context(closing(Worker(CONTENDERS[key].runtime, log)))
            entrants[key] = Entrant(worker, job)
            entrants[key].build(reuse=key in arguments.reuse)
            # The first call and the peak of memory are those of a fresh process.
            worker.close()
            entrants[key].load()
        results = take_turns(entrants, arguments.rounds, arguments.seconds)
        for key in OURS:
            if name not in KERNELS and (speed(results, key) or AIM) < AIM:
                add_profile(entrants[key], arguments.seconds)
        if arguments.interfaces and (ours := entrants.get("untuned")) and ours.can_run:
            with ours.recording_failure():
                times = ours.worker.call("interfaces", ours.job, arguments.seconds)
                ours.result["interfaces"] = times
            results["untuned"] = ours.result
    peak = json.loads(output_of(TILESMITH.with_name("bench-peak"), arguments.threads))
    return {"bytes": case.least_bytes(), "peak": peak, "contenders": results}


def run_campaign(names: list[str], arguments: argparse.Namespace) -> bool:
    """Whether Tilesmith ran each of them, and rightly."""
    stored = arguments.out / f"results-{arguments.threads}{suffix(arguments.precision)}.json"
    cases = json.loads(stored.read_text()) if stored.exists() else {}
    for name in names:
        cases[name] = measure(name, arguments)
        cases = {known: cases[known] for known in CASES if known in cases}
        write_whole(stored, json.dumps(cases, indent=1))
    text = tables(cases)
    write_whole(stored.with_suffix(".md"), text)
    plot(cases, stored.with_suffix(".svg"))
    print(text, end="")
    return not any(ours_failed(cases[name]["contenders"]) for name in names)
