"""A Ray cluster of two nodes that stays on loopback. `python -m` on this module is the cluster's process.

Ray's head asks cloud metadata addresses where it is, even with its dashboard and usage statistics off, so its API
server is not started. That takes a private name, which is why Ray's version is pinned.
"""

import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec

from tests.support.tools import ROOT

QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_enable_metrics_collection": "0"}
SLOTS = 2
_MARK = "cluster:"


def obstacle():
    if os.environ.get("QUORUM_TEST_NETWORK") != "loopback":
        return "Ray runs only on a loopback network: use scripts/isolated"
    return None if find_spec("ray") else "ray is not installed"


class RayNodes:
    def __init__(self):
        self._home = tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True)
        self.environment = {**QUIET, "HOME": self._home.name, "RAY_TMPDIR": self._home.name}
        own_processes = ("bwrap", "--dev-bind", "/", "/", "--die-with-parent", "--unshare-pid", "--proc", "/proc")
        self._process = subprocess.Popen(
            [*own_processes, sys.executable, "-m", __name__],
            cwd=ROOT,
            env={**os.environ, **self.environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.environment["RAY_ADDRESS"] = self._answer()

    def replace_second_node(self):
        """Kills it, and lets a new one join."""
        print(file=self._process.stdin, flush=True)
        self._answer()

    def close(self):
        self._process.kill()
        self._process.communicate()
        self._home.cleanup()

    def _answer(self):
        return next(line for line in self._process.stdout if line.startswith(_MARK)).removeprefix(_MARK).strip()


def _serve():
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    assert obstacle() is None
    Node.start_api_server = lambda *_, **__: None
    node = {
        "node_ip_address": "127.0.0.1",
        "num_cpus": 0,
        "num_gpus": 0,
        "resources": {"TPU": 0, "quorum": SLOTS},
        "include_dashboard": False,
        "no_monitor": True,
        "object_store_memory": 80 << 20,
    }
    notice_soon = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    cluster = Cluster(initialize_head=True, head_node_args={**node, "_system_config": notice_soon})
    while True:
        second = cluster.add_node(**node)
        print(f"{_MARK}{cluster.address}", flush=True)
        if not sys.stdin.readline():
            return
        cluster.remove_node(second, allow_graceful=False)


if __name__ == "__main__":
    _serve()
