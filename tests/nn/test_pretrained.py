"""Each shipped policy belongs to a shipped config, and beats what it should."""

import pytest

import pyramid_envs as pe
from pyramid_envs.nn.shipped import PRETRAINED, pretrained_policy
from pyramid_training import load_config

CONFIGS = [*pe.list_games(), "snowman_piggyback"]


@pytest.mark.parametrize("name", CONFIGS)
def test_a_shipped_policy_has_its_configs_network_and_beats_random(name):
    config = load_config(name)
    game = config.load_game()
    policy = pretrained_policy(game)
    assert [len(bias) for _, bias in policy.actor[:-1]] == config.network.actor
    assert (policy.weighs_facts, policy.shaping) == (config.network.action_facts, config.shaping)
    assert pe.evaluate("pretrained", game, against="random", games=600).interval[0] > 0.5


def test_the_files_are_small():
    sizes = [file.stat().st_size for file in PRETRAINED.rglob("*.safetensors")]
    assert len(sizes) == len(CONFIGS) + 1  # and Snowman's for version 0
    assert max(sizes) < 2_000_000


def test_other_options_are_refused_by_name():
    with pytest.raises(ValueError, match=r"no pretrained policy fits.*not num_players=3"):
        pe.make_bot("pretrained", pe.load("freeze_tag", num_players=3))
