"""The examples that train with stable-baselines3 run, and at full length they learn."""

import runpy

import pytest

from tests.test_examples import EXAMPLES, lowest_win_rate


def output_of(name, capsys, **settings):
    runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"](**settings)
    return capsys.readouterr().out


@pytest.mark.parametrize("name", ["cnn_self_play", "best_response"])
def test_an_example_runs(name, capsys):
    assert 0 <= lowest_win_rate(output_of(name, capsys, steps=10)) < 0.6


@pytest.mark.full
@pytest.mark.parametrize(("name", "least"), [("cnn_self_play", 0.7), ("best_response", 0.5)])
def test_an_example_learns(name, least, capsys):
    assert lowest_win_rate(output_of(name, capsys)) > least
