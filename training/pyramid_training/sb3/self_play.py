"""Self-play: the learner meets bots, its latest self, and a pool of its past selves."""

import copy
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from statistics import fmean
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from pyramid_envs.bots.base import Bot, BuiltInBot
from pyramid_envs.bots.factory import BotSpec, make_bot, name_of
from pyramid_envs.bots.models import model_bot
from pyramid_envs.bots.policies import PolicyBot
from pyramid_envs.engine.internals import lowest_return_in
from pyramid_envs.engine.positions import Positions
from pyramid_envs.io.checks import short_repr, whole_number
from pyramid_envs.io.yaml_file import Document
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.normaliser import Moments
from pyramid_training.compute.saving import as_arrays, as_tensors
from pyramid_training.config.keys import LATEST, PAST, SB3_ROUND, Line
from pyramid_training.config.labels import labels_of
from pyramid_training.config.schema import validate
from pyramid_training.sb3.live_model import check_that_it_can_play, frozen_bot, game_of, has_passed
from pyramid_training.sb3.sparse.packing import sampling_bot

_MEMORY = 0.98  # how much of a snapshot's loss rate survives each game against it
_LEAST_FAVOUR = 0.01


class _Chair(BuiltInBot):
    """Whoever sits here plays on in the games that have begun, so few networks are ever in play."""

    bot: BuiltInBot

    def choose(self, positions: Positions, streams: Array) -> Array:
        return self.bot.choose(positions, streams)


@dataclass
class _Snapshot:
    bot: Bot
    steps: int  # when it was taken
    loss_rate: float = 0.5  # the learner's against it, lately


class SelfPlay(BaseCallback):
    """A callback that makes copies of the model its opponents, for any stable-baselines3 algorithm.

    For each game, each other seat is drawn from `opponents`. A snapshot is a frozen copy of the
    model. Snapshots that beat the learner are drawn more often, and when the pool is full, a new
    snapshot replaces the one that the learner beats most easily.

    Args:
        every: The number of steps between snapshots.
        pool_size: The most snapshots that are kept.
        opponents: Weights for `"latest"` (the model, as of a recent update), `"past"` (the
            snapshots) and any bots. The first two share equally by default. A weight is a number,
            `{"start": a, "end": b}`, or a function of the progress remaining.
        after: The number of steps before the first snapshot. Until then, `"latest"` plays in
            place of `"past"`.
        refresh_every: The number of steps between updates of `"latest"` and of the weights. An
            update waits for the start of a rollout.

    Examples:
        >>> opponents = {"latest": 2, "past": 1, "heuristic": 1}
        >>> model = model.learn(100_000, callback=SelfPlay(opponents=opponents))
    """

    def __init__(
        self,
        every: int = 20_000,
        *,
        pool_size: int = 6,
        opponents: Mapping[BotSpec, Any] | None = None,
        after: float = 0,
        refresh_every: int = SB3_ROUND,
    ) -> None:
        super().__init__()
        self.every, self._after = whole_number("every", every, 1), after
        self._pool_size = whole_number("pool_size", pool_size, 1)
        self._refresh_every = whole_number("refresh_every", refresh_every, 1)
        if not isinstance(opponents, Mapping | None):
            raise ValueError(f"opponents must map names to weights, not {short_repr(opponents)}")
        given = {LATEST: 1.0, PAST: 1.0} if opponents is None else opponents
        self._weights = {spec: _checked_weight(weight) for spec, weight in given.items()}
        self._specs = [spec for spec in given if spec not in (LATEST, PAST)]
        self.labels = labels_of(map(name_of, self._specs))  # in the metrics
        self._pool: list[_Snapshot] = []
        self._env: VecEnv | None = None
        self._returns: dict[frozenset[int], list[float]] = defaultdict(list)  # by who was met

    @property
    def snapshots(self) -> list[Bot]:
        """The snapshots in the pool as bots, with the newest last."""
        return [each.bot for each in sorted(self._pool, key=lambda each: each.steps)]

    def take_seats(self, env: VecEnv, total_steps: int) -> None:
        """Seat the opponents. The first step does that, unless it was done for the first games."""
        self._env, self._total, self._game = env, total_steps, game_of(self)
        self._bots = [make_bot(spec, self._game, deterministic=False) for spec in self._specs]
        self._chairs = [_Chair(self._game, 0) for _ in range(1 + self._pool_size)]
        self._refreshed_at = self.model.num_timesteps
        self._refresh()
        self._seat()

    def state_dict(self) -> dict[str, Any]:
        return {
            "snapshots": [_weights_of(each.bot) for each in self._pool],
            "loss_rates": [each.loss_rate for each in self._pool],
            "steps": [each.steps for each in self._pool],
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Before `take_seats`."""
        steps = state.get("steps", range(len(state["snapshots"])))  # kept from release 0.4 on
        stored = zip(state["snapshots"], steps, state["loss_rates"], strict=True)
        self._pool = [_Snapshot(self._bot_with(weights), *rest) for weights, *rest in stored]

    def _on_training_start(self) -> None:
        game_of(self)
        env, self._is_first_step = self.model.get_env(), True
        if env is None or not env.has_attr("set_opponents"):
            raise ValueError("SelfPlay needs an env whose opponents can be set; TD has its own")

    def _on_step(self) -> bool:
        if self._is_first_step:
            check_that_it_can_play(self, game_of(self))
            self._is_first_step = False
        if self._env is None:
            self.take_seats(self.training_env, self.model._total_timesteps)  # noqa: SLF001
        elif "dones" in self.locals:
            for row in np.flatnonzero(self.locals["dones"]):
                if "opponents" in (info := self.locals["infos"][row]):  # `make_vec_env`'s has it
                    self._returns[frozenset(info["opponents"])].append(info["episode"]["r"])
        return True

    def _on_rollout_start(self) -> None:
        steps = self.model.num_timesteps
        if self._env and has_passed(self._refresh_every, self._refreshed_at, steps):
            self._refresh()
            self._seat()

    def _on_training_end(self) -> None:
        if self._env:
            self._refresh()
        self._env = None

    def _refresh(self) -> None:
        self._tally()
        steps, self._latest = self.model.num_timesteps, frozen_bot(self.model, self._game, False)
        is_due = has_passed(self.every, self._refreshed_at, steps) or not self._pool
        if is_due and steps >= self._after:
            pool, full = self._pool, len(self._pool) == self._pool_size
            easiest = min(pool, key=lambda each: (each.loss_rate, each.steps)) if full else None
            place = pool.index(easiest) if easiest else len(pool)
            pool[place : place + 1] = [_Snapshot(self._latest, steps)]
        self._refreshed_at = steps
        self.logger.record("rollout/pool_size", len(self._pool))

    def _tally(self) -> None:
        """Log the learner's mean return against each opponent, and note who has beaten it."""

        def returns_against(numbers: range | list[int]) -> list[float]:
            met = (x for bots, x in self._returns.items() if not bots.isdisjoint(numbers))
            return [each for returns in met for each in returns]

        first = len(self._specs) + 1  # the snapshots' numbers follow those of the bots and `latest`
        names = [*(self.labels[name_of(spec)] for spec in self._specs), LATEST]
        numbers = {name: [i for i, x in enumerate(names) if x == name] for name in names}
        for name, theirs in (numbers | {PAST: [*range(first, first + len(self._pool))]}).items():
            if returns := returns_against(theirs):
                self.logger.record(f"rollout/return/{name}", fmean(returns))
        for number, snapshot in enumerate(self._pool, first):
            if returns := returns_against([number]):
                lost = (1 - fmean(returns)) / (1 - lowest_return_in(self._game))
                snapshot.loss_rate += (1 - _MEMORY ** len(returns)) * (lost - snapshot.loss_rate)
        self._returns.clear()

    def _seat(self) -> None:
        assert self._env
        remaining = max(1 - self.model.num_timesteps / self._total, 1e-9)  # so that not all are 0
        weights = {k: x(remaining) if callable(x) else x for k, x in self._weights.items()}
        latest, past = weights.get(LATEST, 0.0), weights.get(PAST, 0.0)
        favour = np.array([each.loss_rate**2 + _LEAST_FAVOUR for each in self._pool])
        of_selves = [latest, *(past * favour / favour.sum())] if self._pool else [latest + past]
        selves = map(_seated, [self._latest, *(each.bot for each in self._pool)], self._chairs)
        pool: dict[Bot, float] = defaultdict(float)
        players, chances = [*self._bots, *selves], [*(weights[x] for x in self._specs), *of_selves]
        for player, chance in zip(players, chances, strict=True):
            pool[player] += chance
        self._env.env_method("set_opponents", dict(pool))

    def _bot_with(self, stored: Any) -> Bot:
        like: Any = frozen_bot(self.model, game_of(self), False)
        if isinstance(like, PolicyBot):
            return sampling_bot(replace(like.policy, actor=[*map(tuple, stored)], critic=[]))
        like.network.load_state_dict(as_tensors(stored["weights"]))
        normaliser = replace(
            like.normaliser, moments=stored["moments"] and Moments(*stored["moments"])
        )
        return model_bot(like.network, normaliser, like.game, 0, deterministic=False)


def _seated(bot: Any, chair: _Chair) -> Bot:
    """A recurrent bot takes no chair: it keeps its games to their end, as it remembers them."""
    if not isinstance(bot, BuiltInBot):
        return copy.deepcopy(bot)
    chair.bot = bot
    return chair


def _weights_of(bot: Any) -> Any:
    if isinstance(bot, PolicyBot):
        return bot.policy.actor
    moments = bot.normaliser.moments
    return {
        "weights": as_arrays(bot.network.state_dict()),
        "moments": moments and [moments.mean, moments.var],
    }


def _checked_weight(weight: Any) -> Any:
    if isinstance(weight, Mapping):
        return validate(Line, Document(dict(weight), {(): "a weight in opponents"}))
    if not (callable(weight) or (isinstance(weight, Real) and 0 <= float(weight) < math.inf)):
        raise ValueError(
            f"opponents' weights must be numbers from 0 up, or schedules, not {short_repr(weight)}"
        )
    return weight
