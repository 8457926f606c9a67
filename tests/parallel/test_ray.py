import os
import signal
from pathlib import Path

import pytest

from tests.evaluation.support import finish, start, wait_for
from tests.parallel.ray_cluster import two_nodes

pytestmark = pytest.mark.full

EVENT = "tournament own_bots:Mortal random heuristic --game freeze_tag --games 120".split()


def test_a_tournament_on_two_nodes_outlives_a_worker_and_a_node(cli, tmp_path):
    (tmp_path / "poison").touch()
    with two_nodes() as (address, second_node):
        finish(start(tmp_path, *EVENT, "--ray", address, "--out", "first"))
        assert not (tmp_path / "poison").exists()
        assert len(list(tmp_path.glob("parent-*"))) == 2, "both nodes played"

        broken = start(tmp_path, *EVENT, "own_bots:Broken", "--ray", address)
        message = broken.communicate()[0]
        assert "The game's record" in message and "Traceback" not in message

        (tmp_path / "hold").touch()
        for mark in tmp_path.glob("parent-*"):
            mark.unlink()
        process = start(tmp_path, *EVENT, "--ray", address, "--out", "second")
        wait_for(lambda: len(list(tmp_path.glob("parent-*"))) == 2, process)
        os.kill(second_node, signal.SIGKILL)
        (tmp_path / "hold").unlink()
        finish(process)
    cli(*EVENT, "--workers", 1, "--out", "local")
    assert len({Path(out, "results.json").read_text() for out in ("first", "second", "local")}) == 1
