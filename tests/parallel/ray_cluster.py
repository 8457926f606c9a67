"""A Ray cluster of two nodes on 127.0.0.1, set up so that it contacts nothing else."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import pytest

from pyramid_envs.io.files import cache_folder

# Ray reads its settings on import, so the nodes are started from a process of their own.
HOST = """
import sys
from ray.cluster_utils import Cluster

node = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "include_dashboard": False}
cluster = Cluster(initialize_head=True, head_node_args=node)
second = cluster.add_node(**node)
print(cluster.address, second.all_processes["raylet"][0].process.pid, flush=True)
sys.stdin.read()
cluster.shutdown()
"""


@contextmanager
def two_nodes():
    """Yield the cluster's address, and the process id of its second node."""
    pytest.importorskip("ray")
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, RAY_AUTH_TOKEN=secrets.token_hex(32)))
        # Not pytest's own folder, whose path is too long for a socket.
        home = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # or Ray asks for cloud metadata
        settings = {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "off",  # or Ray reports that reporting is off
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: stay on 127.0.0.1
            "PYRAMID_ENVS_CACHE": str(cache_folder()),
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", HOST]
        host = stack.enter_context(subprocess.Popen(command, env=os.environ | settings, **pipes))
        address, second_node = host.stdout.readline().split()
        yield address, int(second_node)
