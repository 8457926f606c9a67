"""Weights play and learn at other tables, where they fit."""

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.nn.policy_file import load_policy
from pyramid_envs.nn.shipped import NETWORKS, PRETRAINED, expert_network
from pyramid_training import TD, load_config, train
from tests.evaluation.support import run_here

THREE, FOUR = (pe.load("freeze_tag", num_players=seats) for seats in (3, 4))
FILE = NETWORKS / "freeze_tag_td_3p.safetensors"
SUNNY = pe.load("snowman", suns=[3, 9])


@pytest.mark.parametrize("name", ["transfer:{}", "transfer:search:2:{}", "search:2:transfer:{}"])
def test_three_seat_weights_play_well_at_four(name):
    assert pe.evaluate(name.format(FILE), FOUR, against="random", games=12).wins == 12


@pytest.mark.parametrize("name", ["expert", "expert:0", "pretrained"])
def test_shipped_bots_play_other_options_only_when_asked(name):
    with pytest.raises(ValueError, match=f"transfer:{name.removesuffix(':0')} plays anyway"):
        pe.make_bot(name, SUNNY)
    assert pe.evaluate(f"transfer:{name}", SUNNY, games=2).games == 2


@pytest.mark.parametrize(
    ("name", "game", "complaint"),
    [
        (FILE, FOUR, r"num_players=3, not num_players=4.*transfer:.*3p.safetensors"),
        (f"transfer:{FILE}", "freeze_tag", r"table has shape \(3, \d+, 64\), .* needs \(2,"),
        (f"transfer:{FILE}", "snowman", "is for game='freeze_tag'"),
        ("transfer:pretrained", THREE, "observations of 345 entries, not 505"),
        ("transfer:heuristic", THREE, "no weights"),
        ("transfer:nowhere", THREE, "no run or policy file at nowhere"),
        ("transfer:", THREE, "no run or policy file"),
    ],
)
def test_a_misfit_says_what_differs(name, game, complaint):
    with pytest.raises(ValueError, match=complaint):
        pe.make_bot(name, game)


def test_the_command_line_takes_the_game_from_the_file(monkeypatch, capsys):
    words = "eval", f"transfer:{FILE}", "--option", "num_players=4", "--games", 4
    shown, error = run_here(monkeypatch, capsys, *words)
    assert error is None and "Freeze Tag" in shown


def test_expert_comes_back_into_torch():
    model = TD.from_policy("expert", "freeze_tag", n_steps=2)
    assert (model.settings.net_arch, model.settings.n_steps) == ([192, 64], 2)
    for name, tensor in expert_network(model.game).tensors.items():
        assert np.array_equal(model.policy.weights[name].detach(), tensor)
    assert TD.from_policy(FILE).game == THREE
    assert TD.from_policy(FILE, FOUR, num_envs=4).learn(1).game == FOUR
    assert not TD.from_policy(FILE, standing=False).value_network().has_standing


@pytest.mark.parametrize(
    ("arguments", "settings", "complaint"),
    [
        (["expert"], {}, "give a game"),
        (["pretrained", "freeze_tag"], {}, "not trained by TD"),
        ([FILE], {"inputs": "observation"}, "its td.inputs is crafted"),
    ],
)
def test_from_policy_refuses_what_it_cannot_do(arguments, settings, complaint):
    with pytest.raises(ValueError, match=complaint):
        TD.from_policy(*arguments, **settings)


@pytest.mark.parametrize(
    ("algorithm", "file", "game", "tensor"),
    [
        ("td", FILE, FOUR, "logit"),
        ("ppo", PRETRAINED / "snowman" / "basic.safetensors", SUNNY, "actor.0.bias"),
    ],
)
def test_a_run_starts_from_weights_of_another_table(algorithm, file, game, tensor, tmp_path):
    config = {"game": game.name, "options": game.options, "algorithm": algorithm, "num_envs": 4}
    config |= {"initial_policy": file, algorithm: {"learning_rate": 1e-9, "n_steps": 2}}
    if algorithm == "ppo":
        config["network"] = load_config("snowman").network.model_dump()
    run = train(config, tmp_path, {"total_timesteps": 1, "evaluation.against": []}, quiet=True)
    assert load_policy(run).game == game
    found, first = (load_policy(each).tensors[tensor] for each in (run, file))
    np.testing.assert_allclose(found, first, atol=1e-6)
