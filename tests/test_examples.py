import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def output_of(name, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    return capsys.readouterr().out


def lowest_win_rate(output):
    return float(re.search(r"interval ([\d.]+)%", output)[1]) / 100


def test_aec_loop(capsys):
    rewards = re.findall(r"player_\d leaves with (\S+)", output_of("aec_loop", capsys))
    assert sorted(rewards) == ["+1.0", "-0.5", "-0.5"]


def test_own_bot(capsys):
    order = re.findall(r"player='(\w+)'", output_of("own_bot", capsys))
    assert order == ["heuristic", "sprinter", "random"]


@pytest.mark.parametrize(("name", "chance"), [("maskable_ppo", 1 / 2), ("self_play", 1 / 3)])
def test_training_examples_learn(name, chance, capsys):
    assert lowest_win_rate(output_of(name, capsys)) > chance


@pytest.mark.full
@pytest.mark.parametrize("name", ["tianshou_dqn", "torchrl_ppo"])
def test_other_frameworks_learn_with_three_seats_and_elimination(name, capsys):
    output = output_of(name, capsys)
    returns = re.search(r"returns: \[(.*)\]", output)[1].replace(",", " ").split()
    assert sorted(map(float, returns)) == [-0.5, -0.5, 1]
    assert lowest_win_rate(output) > 1 / 3
