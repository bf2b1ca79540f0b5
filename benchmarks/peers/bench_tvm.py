"""TVM as a peer of ci/bench: Relax, with packed weights, tuned by MetaSchedule for a wall time."""

import json
import os
import time
from typing import Any

import onnx
import tvm
from bench_forms import fold
from bench_job import Job, Loaded
from tvm import relax
from tvm.ir.utils import derived_object
from tvm.relax.frontend.onnx import from_onnx
from tvm.s_tir import meta_schedule

# An eighth of MetaSchedule's own, which would not get round a network's tasks in minutes.
TRIALS_A_ROUND, POPULATION = 8, 64


def host(threads: int) -> Any:
    cpu = tvm.target.codegen.llvm_get_system_cpu()
    return tvm.target.Target({"kind": "llvm", "mcpu": cpu, "num-cores": threads})


def tasks_of(model: onnx.ModelProto, target: Any) -> Any:
    # Over a network, channels last are faster. For one convolution, the transposes would not pay.
    convolutions = sum(node.op_type == "Conv" for node in model.graph.node)
    layouts = {"relax.nn.conv2d": ["NHWC", "HWIO"]}
    passes = [
        relax.transform.DecomposeOpsForInference(),
        *([relax.transform.ConvertLayout(layouts)] if convolutions > 1 else []),
        relax.transform.CanonicalizeBindings(),
        relax.get_pipeline("zero"),
        relax.transform.AttachAttrLayoutFreeBuffers(),
        relax.transform.DeadCodeElimination(),
    ]
    module = from_onnx(model)
    module["main"] = module["main"].with_attr("num_input", len(module["main"].params))
    with target:
        return tvm.transform.Sequential(passes)(module)


def build_candidate(module: Any, target: Any, _params: Any) -> Any:
    """MetaSchedule's own would load every tensor intrinsic first, for 20 s in each round."""
    plain = tvm.s_tir.transform.RemoveWeightLayoutRewriteBlock(skip_tensor_rewrite=True)(module)
    return tvm.driver.build(plain, target=target)


def tune(module: Any, target: Any, job: Job) -> float:
    """Ends with a round, and not before each task has had one: TVM has no default schedule.

    Gives the seconds that it searched, without the many that MetaSchedule takes to load.
    """
    folder = str(job.folder)
    tasks = meta_schedule.relax_integration.extract_tasks(module, target)
    search = meta_schedule.search_strategy.EvolutionarySearch(
        population_size=POPULATION, init_min_unmeasured=TRIALS_A_ROUND
    )
    contexts, weights = meta_schedule.relax_integration.extracted_tasks_to_tune_contexts(
        tasks, folder, strategy=search, num_threads=job.threads, seed=1
    )
    start = time.perf_counter()
    tuned: set[int] = set()

    def is_over() -> bool:
        return time.perf_counter() > start + job.tuning_seconds and len(tuned) == len(tasks)

    def after_round(_self: Any, _scheduler: Any, task: int, *_results: Any) -> None:
        tuned.add(task)
        if is_over():
            raise TimeoutError

    clock = derived_object(
        type("Clock", (meta_schedule.measure_callback.PyMeasureCallback,), {"apply": after_round})
    )
    try:
        meta_schedule.tune_tasks(
            tasks=contexts,
            task_weights=weights,
            work_dir=folder,
            max_trials_global=1_000_000,
            num_trials_per_iter=TRIALS_A_ROUND,
            builder=meta_schedule.builder.LocalBuilder(
                max_workers=job.threads, f_build=build_candidate
            ),
            measure_callbacks=[*meta_schedule.MeasureCallback.create("default"), clock()],
        )
    except RuntimeError:  # Which is what becomes of the clock's error on its way through TVM.
        if not is_over():
            raise
    return time.perf_counter() - start


def build(job: Job) -> dict[str, Any]:
    os.environ["TVM_NUM_THREADS"] = str(job.threads)  # For the candidates that it times.
    folder, target = job.folder, host(job.threads)
    model = onnx.load(fold(job.case.theirs, folder / "folded.onnx"))
    ports = [[port.name for port in ports] for ports in (model.graph.input, model.graph.output)]
    (folder / "ports.json").write_text(json.dumps(ports))

    start = time.perf_counter()
    module = tasks_of(model, target)
    imported = time.perf_counter()
    searched = tune(module, target, job)
    tuned = time.perf_counter()
    with target, tvm.transform.PassContext(opt_level=3):
        passes = [
            relax.transform.MetaScheduleApplyDatabase(str(folder)),
            relax.transform.SplitLayoutRewritePreproc(),
            relax.transform.FoldConstant(),
        ]
        executable = tvm.compile(tvm.transform.Sequential(passes)(module), target)
    executable.export_library(str(folder / "model.so"))
    return {
        "build_s": imported - start + time.perf_counter() - tuned,
        "tuning_s": searched,
        "trials": len((folder / "database_tuning_record.json").read_text().splitlines()),
    }


def load(job: Job) -> Loaded:
    os.environ["TVM_NUM_THREADS"] = str(job.threads)
    library = tvm.runtime.load_module(str(job.folder / "model.so"))
    machine = relax.VirtualMachine(library, tvm.cpu())
    inputs, outputs = json.loads((job.folder / "ports.json").read_text())
    given = job.inputs()
    tensors = [tvm.runtime.tensor(given.pop(name)) for name in inputs]
    main = machine["main"]

    def results() -> Any:
        values = main(*tensors)
        arrays = [value.numpy() for value in (values if len(outputs) > 1 else [values])]
        return dict(zip(outputs, arrays, strict=True))

    return lambda: main(*tensors), results
