"""The defaults of a config, and what metrics call a saved player."""

import pytest
import torch
from stable_baselines3.common.logger import configure

from pyramid_training import TD, load_config, train
from pyramid_training.config.labels import labels_of
from pyramid_training.experiments.sweeps.run_log import track_of


def test_a_config_that_names_only_its_game_gets_what_helps_there():
    configs = {name: load_config({"game": name}) for name in ("freeze_tag", "snowman")}
    assert configs["freeze_tag"].network.action_facts and configs["freeze_tag"].shaping
    assert configs["snowman"].cancel_luck and not configs["snowman"].network.action_facts
    assert load_config({"game": "snowball_fight", "algorithm": "td"}).td.gamma < 1


def test_a_key_that_is_given_wins_and_leaves_the_others():
    config = load_config({"game": "freeze_tag"}, {"ppo.n_epochs": 7, "network.action_facts": False})
    assert (config.ppo.n_epochs, config.network.action_facts) == (7, False)
    assert config.ppo.gae_lambda == load_config({"game": "freeze_tag"}).ppo.gae_lambda


def test_a_config_that_chooses_its_opponents_is_taught_nothing_more():
    assert track_of(load_config({"game": "martianopoly", "opponents": "latest"})) == "model-free"


def test_an_initial_policy_supplies_the_networks_shape():
    config = load_config({"game": "freeze_tag", "initial_policy": "pretrained"})
    assert config.network == load_config("freeze_tag").network


def test_auto_is_the_cpu_for_our_own_networks(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert TD("MlpPolicy", "snowman", num_envs=2).device.type == "cpu"
    devices = set()

    def note(local, _):
        return devices.add(local["self"].device.type) or True

    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    config = {"game": "snowman", "total_timesteps": 1, "num_envs": 1, "evaluation": {"against": []}}
    train(config, tmp_path, quiet=True, callback=note)
    assert devices == {"cpu"}


@pytest.mark.parametrize(
    ("players", "labels"),
    [
        (["heuristic", "mcts:20", "/home/me/runs/first"], ["heuristic", "mcts:20", "first"]),
        (["/a/run/best.safetensors", "/a/my bot.safetensors"], ["run-best", "my_bot"]),
        (["search:9:/a/run/checkpoints/step_000000000640.safetensors"], ["search:9:run-640"]),
        (
            ["/a/seed_0", "/b/seed_0", "/c/random", "random"],
            ["seed_0", "seed_0-2", "random", "random-2"],
        ),
        ([f"/a/{'x' * 30}{n}" for n in "12"], ["x" * 21, "x" * 19 + "-2"]),
    ],
)
def test_a_label_is_short_distinct_and_names_no_folder_above_the_run(players, labels):
    assert list(labels_of(players).values()) == labels


def test_a_saved_opponent_can_be_logged(tmp_path, capsys):
    config = {"game": "snowman", "total_timesteps": 1, "num_envs": 8, "evaluation": {"against": []}}
    first = str(train(config, tmp_path / "the_first_of_two_long_runs", quiet=True))
    config |= {"opponents": first, "evaluation": {"against": [first], "games": 2}}
    second = train(config, tmp_path / "second", quiet=True, logger=configure(None, ["stdout"]))
    logged = (second / "progress.csv").read_text() + capsys.readouterr().out
    assert "the_first_of_two_long/mean_return" in logged and tmp_path.name not in logged
