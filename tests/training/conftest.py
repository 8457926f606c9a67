import shutil

import pytest

from pyramid_training import train
from tests.training.support import TINY


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A run that was left alone. Tests only read it."""
    return train(TINY, tmp_path_factory.mktemp("training") / "run", quiet=True)


@pytest.fixture
def copied(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


@pytest.fixture
def no_pictures(finished, monkeypatch):
    """Drawing takes most of a tiny run's time."""
    monkeypatch.setattr("pyramid_training.runs.trainer.draw_learning_curve", lambda *_: None)
