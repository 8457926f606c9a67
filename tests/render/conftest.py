import io
import sys

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.cli import main
from pyramid_envs.nn.policy import Policy
from pyramid_envs.nn.policy_file import save_policy


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run `pyramid-envs` in a new folder, typing `typed`. Gives its output, or else its error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(line, typed=(), fails=False):
        keys = typed if isinstance(typed, bytes) else "".join(f"{t}\n" for t in typed).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(keys), "utf-8"))
        monkeypatch.setattr(sys, "argv", ["pyramid-envs", *line.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = capsys.readouterr().out
        assert bool(ending.value.code) == fails, ending.value.code
        return ending.value.code if fails else printed

    return run


@pytest.fixture
def policy_for(tmp_path):
    """Make an untrained policy for a game, and save it as policy.safetensors."""

    def make(game):
        rng = np.random.default_rng(0)

        def network(outputs):
            weight = rng.normal(0, 0.2, (outputs, game.observation_size)).astype(np.float32)
            return [(weight, np.zeros(outputs, np.float32))]

        policy = Policy(game, network(game.num_actions), network(1), "relu")
        save_policy(policy, tmp_path / "policy.safetensors")
        return policy

    return make


@pytest.fixture(scope="session")
def missed_win():
    """A finished game, the number of a move that passed up a win, and the winning moves."""
    game = pe.load("freeze_tag")
    state, bot, dice = game.new_state(), pe.make_bot("heuristic", game, 0), np.random.default_rng(0)
    missed = None
    while not state.is_over:
        if state.current_player == pe.CHANCE:
            state.sample_chance(dice)
            continue
        children = pe.Positions([state]).children().positions
        wins = [
            move for move, over in zip(state.legal_moves(), children.is_over, strict=True) if over
        ]
        if wins and not missed:
            state.play(next(move for move in state.legal_moves() if move not in wins))
            missed = len(state.history), wins
        else:
            state.apply(bot.act(state))
    return state, *missed
