"""The defaults that depend on the game: the best that we know for a run of a million steps."""

from collections.abc import Mapping
from typing import Any

from pyramid_envs.engine.game import Game
from pyramid_envs.nn.policy import Policy, action_facts
from pyramid_envs.nn.transfer import SavedPolicy
from pyramid_envs.nn.tuples import tuples_of
from pyramid_training.config.keys import Config

# Whoever gives one of these has chosen what the learner is told of the game, and gets no more.
TEACHING_KEYS = "opponents", "shaping", "cancel_luck", "imitation", "initial_policy"

_ON_THE_CRITIC = {"gae_lambda": 0.6, "n_epochs": 2, "batch_size": 1024}  # which shaping allows
TAUGHT: dict[str, dict[str, Any]] = {
    "snowman_meltdown": {"shaping": 1, "ppo": _ON_THE_CRITIC},
    "snowball_fight": {"shaping": 5, "ppo": _ON_THE_CRITIC},
    "snowman": {"shaping": 1, "cancel_luck": True, "ppo": _ON_THE_CRITIC},
    "freeze_tag": {"shaping": 1, "ppo": _ON_THE_CRITIC},
    "martianopoly": {"shaping": 1, "cancel_luck": True, "ppo": _ON_THE_CRITIC},
}
# Self-play goes round in circles unless the policy stays mixed, and settles as its steps shrink.
WITH_SECRETS: dict[str, Any] = {
    "opponents": {"latest": 1},
    "final_temperature": 0.75,
    "ppo": {
        "gamma": 1,
        "gae_lambda": 0.5,
        "n_epochs": 1,
        "batch_size": 1024,
        "ent_coef": 0.13,
        "learning_rate": {"start": 1e-3, "end": 0},
    },
}
CRAFTED: dict[str, dict[str, Any]] = {
    "snowball_fight": {"gamma": 0.999},
    "snowman": {"learning_rate": {"start": 5e-3, "end": 2e-5}},
    "martianopoly": {"learning_rate": {"start": 3e-3, "end": 1e-5}, "batch_size": 1024},
}


def defaults_for(
    written: Mapping[str, Any], config: Config, game: Game, first: SavedPolicy | None
) -> dict[str, Any]:
    """For the keys that are not `written` in this config. `first` is its initial policy."""
    if config.algorithm == "td":
        is_crafted = config.td.inputs != "observation" and not (config.td.network or first)
        seldom = {"checkpoint_every": 2_000_000} if tuples_of(game) else {}  # each is megabytes
        return {"td": CRAFTED.get(game.name, {}) if is_crafted else {}} | seldom
    sampling = {"evaluation": {"deterministic": False}} if game.has_secrets else {}
    if config.algorithm == "sb3":
        return {"num_envs": 8} | sampling  # the library's defaults are for few envs
    network = shape_of(first) if isinstance(first, Policy) else {"action_facts": _has_facts(game)}
    if game.has_secrets:
        return {"network": network} | sampling | WITH_SECRETS
    has_chosen = any(written.get(key) not in (None, {}) for key in TEACHING_KEYS)
    return {"network": network} | ({} if has_chosen else TAUGHT.get(game.name, {}))


def shape_of(policy: Policy) -> dict[str, Any]:
    """As the keys under `network`."""
    return {
        "actor": [len(bias) for _, bias in policy.actor[:-1]],
        "critic": [len(bias) for _, bias in policy.critic[:-1]],
        "activation": policy.activation,
        "action_facts": policy.weighs_facts,
    }


def _has_facts(game: Game) -> bool:
    return action_facts(game).size > 0
