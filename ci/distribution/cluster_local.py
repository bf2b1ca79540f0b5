"""A Ray cluster on this machine, which talks to nothing but its loopback."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from unittest.mock import patch

# Ray reads these as it is imported, and so do the processes that it starts.
QUIET = {"RAY_USAGE_STATS_ENABLED": "0"}
LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
STORE_BYTES = 200 << 20


@contextmanager
def local_cluster(nodes: int) -> Iterator[str]:
    """Yield its address. The head runs no slices, so any other node may be lost."""
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    cpus = len(os.sched_getaffinity(0))
    options = {"node_ip_address": "127.0.0.1", "num_gpus": 0, "object_store_memory": STORE_BYTES}
    # Even with no dashboard and no statistics, that server asks the clouds' metadata services where
    # it is, and tells Ray's makers that statistics are off. Ray has no option to leave it out.
    with (
        patch.object(Node, "start_api_server"),
        TemporaryDirectory(prefix="ray-") as folder,
        # Or it would record itself as the user's current cluster.
        patch.dict(os.environ, RAY_TMPDIR=folder),
    ):
        cluster = Cluster()
        try:
            cluster.add_node(num_cpus=0, include_dashboard=False, **options)
            for node in range(nodes):
                cluster.add_node(num_cpus=max((cpus + node) // nodes, 1), **options)
            yield cluster.address
        finally:
            cluster.shutdown()
