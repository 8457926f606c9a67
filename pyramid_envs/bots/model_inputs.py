"""Whether a stable-baselines3 model learnt the observations and actions that a bot has."""

from collections.abc import Callable
from typing import Any, NoReturn

import gymnasium
import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import observation_high
from pyramid_envs.kit.position import CHANCE, Array

_OWN_BOT = (
    "Make that change in the policy's features extractor instead, or play the model through a bot "
    "of your own whose act_batch(positions) changes the observations in the same way"
)
_SAMPLED_GAMES, _SAMPLED_MOVES = 16, 200


def check_inputs(model: Any, game: Game, is_normalised: bool) -> None:
    """Refuse a model that learnt behind a wrapper, unless that is the VecNormalize that it has.

    A model keeps its space and its last observations, also in its file. They give a wrapper away.
    """
    space, high = model.observation_space, observation_high(game)
    last, unnormalised = (getattr(model, f"_last_{x}", None) for x in ("obs", "original_obs"))
    raw = unnormalised if is_normalised else last
    if raw is None:  # loading beside an env drops `last`; a replay buffer always keeps the other
        lost_normaliser = unnormalised is not None and hasattr(model, "rollout_buffer")
    else:
        lost_normaliser = not _are_ours(raw, high) and _are_ours(unnormalised, high)
    if lost_normaliser:
        raise ValueError(
            "this model learnt on VecNormalize's observations, and has lost their statistics. "
            "Load it with them: Algorithm.load(FILE, env=VecNormalize.load(STATS, env))"
        )
    if is_normalised and space.dtype not in (np.float32, np.float64):
        raise ValueError(
            f"this model's buffer rounds VecNormalize's observations to {space.dtype}: "
            "make its env with the default dtype, float32"
        )
    if raw is not None and not _are_ours(raw, high):
        _refuse("its last observations are not the game's")
    has_our_bounds = np.array_equal([space.low, space.high], [np.zeros_like(high), high])
    has_room = (space.low <= 0).all() and (space.high >= high).all()
    if not (has_our_bounds or (has_room and raw is not None)):
        _refuse("its observation space has other bounds than the game's")
    if (env := getattr(model, "env", None)) is not None:
        _check_wrappers(env, game, (high * (np.arange(len(high)) % 3 > 0)).astype(space.dtype))
    if raw is not None and _are_inverted(raw, game):
        _refuse("its last observations have 0 where the game's have 1, and the reverse")


def _refuse(sign: str) -> NoReturn:
    raise ValueError(
        f"this model learnt behind a wrapper that changes observations ({sign}), "
        f"and a bot is given the raw ones. {_OWN_BOT}"
    )


def _are_ours(seen: Any, high: Array) -> bool:
    return seen is not None and np.array_equal(seen, np.clip(seen, 0, high).round())


def _are_inverted(seen: Array, game: Game) -> bool:
    """Whether nearly all the flags that are rare in random play are set in each observation."""
    flags = observation_high(game) == 1
    if flags.sum() < 8 or seen[:, flags].mean() < 0.5:  # which spares most models the games
        return False
    rng, sample = np.random.default_rng(0), []
    for _ in range(_SAMPLED_GAMES):
        state = game.new_state()
        for _ in range(_SAMPLED_MOVES):
            if state.current_player == CHANCE:
                state.sample_chance(rng)
            elif legal := state.legal_actions():
                sample.append(state.observation())
                state.apply(rng.choice(legal))
    rare = flags & (np.mean(sample or [flags], axis=0) < 0.05)
    return rare.sum() >= 8 and seen[:, rare].mean(axis=1).min() > 0.9


def _check_wrappers(env: Any, game: Game, probe: Array) -> None:
    for change in _methods(env, gymnasium.ObservationWrapper, "observation"):
        if not np.array_equal(change(probe.copy()), probe):
            _refuse("its env has an ObservationWrapper")
    actions = np.arange(game.num_actions)
    for change in _methods(env, gymnasium.ActionWrapper, "action"):
        # In both orders, since a wrapper that only repeats an action at random is harmless.
        up, down = (np.array([change(x) for x in order]) for order in (actions, actions[::-1]))
        if up.shape != actions.shape or ((up != actions) & (up == down[::-1])).any():
            raise ValueError(
                "this model learnt behind an ActionWrapper, and a bot's actions are played as "
                "they are. Play it through a bot of your own that changes them in the same way"
            )


def _methods(env: Any, kind: type, name: str) -> list[Callable[[Any], Any]]:
    """Of each such wrapper of a VecEnv's first env. In a subprocess, only of the outermost."""
    if not any(env.env_is_wrapped(kind, 0)):
        return []
    if not hasattr(env.unwrapped, "envs"):
        return [lambda value: env.env_method(name, value, indices=0)[0]]
    layers = [env.unwrapped.envs[0]]
    while isinstance(layers[-1], gymnasium.Wrapper):
        layers.append(layers[-1].env)
    return [getattr(layer, name) for layer in layers if isinstance(layer, kind)]
