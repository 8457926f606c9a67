"""The learner's opponents: bots, its latest self, and a pool of its past selves."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pyramid_envs.bots.factory import make_bot
from pyramid_envs.bots.networks.policy import Policy
from pyramid_envs.engine.inside import lowest_return_in
from pyramid_envs.envs.seat_batch import SeatBatch
from pyramid_envs.kit.position import Array
from pyramid_training.config.keys import LATEST, PAST
from pyramid_training.learners.vec_env import Endings
from pyramid_training.networks.actor_critic import opponent

_MEMORY = 0.98  # how much of a snapshot's loss rate survives each game against it
_LEAST_FAVOUR = 0.01


class League:
    """Keeps a batch's bots and chances up to date: named bots, then `latest`, then snapshots."""

    def __init__(
        self, batch: SeatBatch, weights: Mapping[str, float], pool_size: int, policy: Policy
    ) -> None:
        self._batch, self._weights, self._pool_size = batch, weights, pool_size
        self._names = [name for name in weights if name not in (LATEST, PAST)]
        self._named = [make_bot(name, batch.game, deterministic=False) for name in self._names]
        self.snapshots: list[Policy] = []
        self.loss_rates: list[float] = []  # the learner's, lately, against each snapshot
        self.seat_latest(policy)

    def seat_latest(self, policy: Policy) -> None:
        self._latest = policy
        self._seat()

    def take_snapshot(self) -> None:
        """Keep the latest policy. In a full pool it replaces the easiest snapshot to beat."""
        if not self._weights.get(PAST):
            return
        full = len(self.snapshots) == self._pool_size
        slot = int(np.argmin(self.loss_rates)) if full else len(self.snapshots)
        self.snapshots[slot : slot + 1] = [replace(self._latest, critic=[])]
        self.loss_rates[slot : slot + 1] = [0.5]
        self._seat()

    def record(self, endings: Endings) -> dict[str, float]:
        """Note who beat the learner. Gives its mean return against each kind of opponent met."""
        first_snapshot = len(self._names) + 1
        spread = 1 - lowest_return_in(self._batch.game)  # from a win to a loss
        for slot, rate in enumerate(self.loss_rates):
            returns = endings.returns[(endings.seating == first_snapshot + slot).any(axis=1)]
            if len(returns):
                kept = _MEMORY ** len(returns)
                self.loss_rates[slot] = (
                    kept * rate + (1 - kept) * float(1 - returns.mean()) / spread
                )
        self._seat()
        kinds = np.minimum(endings.seating, first_snapshot)
        met = {
            name: (kinds == i).any(axis=1) for i, name in enumerate([*self._names, LATEST, PAST])
        }
        return {name: endings.returns[games].mean() for name, games in met.items() if games.any()}

    def state_dict(self) -> dict[str, Any]:
        return {"snapshots": [p.actor for p in self.snapshots], "loss_rates": self.loss_rates}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        actors = ([(weight, bias) for weight, bias in actor] for actor in state["snapshots"])
        self.snapshots = [replace(self._latest, actor=actor, critic=[]) for actor in actors]
        self.loss_rates = state["loss_rates"]
        self._seat()

    def _seat(self) -> None:
        self._batch.tables.bots = [*self._named, *map(opponent, (self._latest, *self.snapshots))]
        self._batch.chances = self._chances()

    def _chances(self) -> Array:
        latest, past = self._weights.get(LATEST, 0.0), self._weights.get(PAST, 0.0)
        favour = np.square(self.loss_rates) + _LEAST_FAVOUR
        selves = [latest, *(past * favour / favour.sum())] if self.snapshots else [latest + past]
        weights = np.array([*(self._weights[name] for name in self._names), *selves])
        return weights / weights.sum()
