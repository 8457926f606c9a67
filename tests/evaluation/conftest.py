import sys
from functools import partial

import pytest

from tests.evaluation.support import OWN_BOTS, run_here


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds own_bots.py."""
    (tmp_path / "own_bots.py").write_text(OWN_BOTS)
    monkeypatch.chdir(tmp_path)
    yield partial(run_here, monkeypatch, capsys)
    sys.modules.pop("own_bots", None)
