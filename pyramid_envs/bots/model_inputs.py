"""Whether a stable-baselines3 model learnt from the observations that it would get as a bot."""

from typing import Any, NoReturn

import gymnasium
import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import observation_high
from pyramid_envs.kit.position import Array

_OWN_BOT = (
    "Make that change in the policy's features extractor instead, or play the model through a bot "
    "of your own whose act_batch(positions) changes the observations in the same way"
)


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
    if _has_a_changing_wrapper(getattr(model, "env", None), high.astype(space.dtype)):
        _refuse("its env has an ObservationWrapper")


def _refuse(sign: str) -> NoReturn:
    raise ValueError(
        f"this model learnt behind a wrapper that changes observations ({sign}), "
        f"and a bot is given the raw ones. {_OWN_BOT}"
    )


def _are_ours(seen: Any, high: Array) -> bool:
    return seen is not None and np.array_equal(seen, np.clip(seen, 0, high).round())


def _has_a_changing_wrapper(env: Any, high: Array) -> bool:
    if env is None or not any(env.env_is_wrapped(gymnasium.ObservationWrapper, 0)):
        return False
    probe = high * (np.arange(len(high)) % 3 > 0)
    return not np.array_equal(env.env_method("observation", probe.copy(), indices=0)[0], probe)
