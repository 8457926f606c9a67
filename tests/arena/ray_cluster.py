"""A Ray cluster of two nodes on 127.0.0.1, started as docs/sweeps.md describes."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from pyramid_envs.core.files import cache_folder
from tests.arena.support import wait_for

EACH_NODE = (
    "--block --node-ip-address=127.0.0.1 --num-cpus=1 --num-gpus=0 --disable-usage-stats "
    "--object-store-memory=100000000 --dashboard-agent-listen-port=0 "
    "--min-worker-port=0 --max-worker-port=0"
)


@contextmanager
def two_nodes():
    """Yield the cluster's address, and the process that holds its second node."""
    pytest.importorskip("ray")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with ExitStack() as stack:
        # Not pytest's own folder, whose path is too long for a socket.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        (home / "ray_bootstrap_config.yaml").write_text("{}")  # else Ray asks for cloud metadata
        head = f"--head --port={port} --include-dashboard=false --temp-dir={home}/ray"
        stack.enter_context(_node(home, "head", head))
        address = f"127.0.0.1:{port}"
        yield address, stack.enter_context(_node(home, "second", f"--address={address}"))


@contextmanager
def _node(home, name, flags):
    settings = {
        "HOME": str(home),
        "RAY_TMPDIR": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "off",  # else Ray reports that reporting is off
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: stay on 127.0.0.1
        "PYRAMID_ENVS_CACHE": str(cache_folder()),
        "PYTHONUNBUFFERED": "1",
    }
    ray, log = Path(sys.executable).with_name("ray"), home / f"{name}.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [ray, "start", *flags.split(), *EACH_NODE.split()],
            env=os.environ | settings,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        wait_for(lambda: "Ray runtime started" in log.read_text(), process)
        yield process
    finally:
        print(log.read_text())
        kill_node(process)


def kill_node(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
