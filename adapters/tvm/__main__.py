"""Serves requests for TVM."""

import os

import tvm

from adapters.arrays import heading
from adapters.protocol import Json, Tell, serve
from adapters.tvm import arithmetic, kernels


def script(request: Json, _: Tell) -> Json:
    module = kernels if request["of"]["request"] == "kernel" else arithmetic
    lines = heading("TVM", f"apache-tvm=={tvm.__version__}", request["detail"])
    return {"script": "\n".join([*lines, *module.script(request["of"], request["expected"]), ""])}


# Pinned to the first cores, the threads of all workers would take turns there.
os.environ |= {"TVM_NUM_THREADS": "2", "TVM_BIND_THREADS": "0", "TVM_THREAD_POOL_SPIN_COUNT": "0"}
kernels.warm_up()
serve(
    {"name": "tvm", "version": tvm.__version__, "undefined": ["overflow", "nan", "infinity"]},
    {"kernel": kernels.run, "simplify": arithmetic.run, "script": script},
)
