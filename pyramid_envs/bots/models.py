"""A live stable-baselines3 model as a bot."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from pyramid_envs.bots.base import Bot
from pyramid_envs.bots.policies import ScoringBot
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import leads_to, states_between
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.state import State
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.normaliser import Normaliser


def network_of(model: object) -> Any:
    """The policy network of a stable-baselines3 model, or the policy itself; otherwise None."""
    policies = sys.modules.get("stable_baselines3.common.policies")  # loaded if a model exists
    network = getattr(model, "policy", model)
    return network if policies and isinstance(network, policies.BasePolicy) else None


def model_bot(
    network: Any, normaliser: Normaliser, game: Game, seed: int | None, deterministic: bool
) -> Bot:
    arguments = network, normaliser, game, seed, deterministic
    if hasattr(network, "lstm_actor"):
        return RecurrentBot(partial(_RecurrentSeat, *arguments), seed)
    return ModelBot(*arguments)


class ModelBot(ScoringBot):
    """Plays with a network's weights as they are at each move, and leaves its generators alone."""

    def __init__(
        self,
        network: Any,
        normaliser: Normaliser,
        game: Game,
        seed: int | None,
        deterministic: bool,
    ) -> None:
        _check_fit(network, game)
        # A softmax over values, which lie within -1 and 1, would be almost random play.
        gives_values = not hasattr(network, "get_distribution")
        super().__init__(game, seed, deterministic or gives_values)
        self.network, self.normaliser = network, normaliser

    def _logits(self, observations: Array, masks: Array) -> Array:
        was_training = self.network.training
        if was_training:  # a switch visits every layer
            self.network.set_training_mode(False)
        try:
            with sys.modules["torch"].no_grad():
                seen, _ = self.network.obs_to_tensor(self.normaliser(observations))
                scores = self._scores(seen, masks)
        finally:
            if was_training:
                self.network.set_training_mode(True)
        return np.where(masks, scores.cpu().numpy(), -np.inf)

    def _scores(self, observations: Any, masks: Array) -> Any:
        if hasattr(self.network, "q_net"):
            return self.network.q_net(observations)
        if hasattr(self.network, "quantile_net"):
            return self.network.quantile_net(observations).mean(dim=1)
        if not hasattr(self.network, "get_distribution"):  # ARS
            features = self.network.extract_features(observations, self.network.features_extractor)
            return self.network.action_net(features)
        wanted = inspect.signature(self.network.get_distribution).parameters
        masking = {"action_masks": masks.astype(bool)} if "action_masks" in wanted else {}
        return self.network.get_distribution(observations, **masking).distribution.logits


class _RecurrentSeat(ModelBot):
    memory: Any = None
    followed: State | None = None  # the decision that `memory` ends with

    def recall(self, state: State) -> None:
        """Bring the memory up to this decision, through those of the same seat before it."""
        if self.followed and leads_to(self.followed, state):
            missed = islice(states_between(self.followed, state), 1, None)
        else:
            self.memory, missed = None, islice(states_between(state.game.new_state(), state), None)
        for past in missed:
            if past.current_player == state.current_player and len(past.legal_actions()) > 1:
                self.probabilities(Positions([past]))
        self.followed = state.copy()

    def _scores(self, observations: Any, masks: Array) -> Any:
        blank = observations.float().new_zeros(self.network.lstm_hidden_state_shape)
        memory, starts = self.memory or (blank, blank), blank.new_zeros(1)
        choices, self.memory = self.network.get_distribution(observations, memory, starts)
        return choices.distribution.logits


class RecurrentBot:
    """Each seat remembers its own unforced decisions in this game, so it plays one at a time.

    Asked about any other game than the one that it has followed, it reads that from its start.
    """

    def __init__(self, new_seat: Callable[[], _RecurrentSeat], seed: int | None) -> None:
        self._arguments, first = (new_seat, seed), new_seat()
        self.game, self.network, self.normaliser = first.game, first.network, first.normaliser
        self._seats = [new_seat() for _ in range(self.game.num_players)]
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        for number, seat in enumerate(self._seats):
            seat.reset(None if seed is None else seed + number)
            seat.memory = seat.followed = None

    def act(self, state: State) -> int:
        legal, seat = state.legal_actions(), self._seats[state.current_player or 0]
        if len(legal) == 1:
            return legal[0]
        seat.recall(state)
        return seat.act(state)

    def __deepcopy__(self, memo: object) -> "RecurrentBot":
        """Each game gets a memory of its own, and shares the network."""
        return RecurrentBot(*self._arguments)


def _check_fit(network: Any, game: Game) -> None:
    shape, actions = network.observation_space.shape, getattr(network.action_space, "n", None)
    if (shape, actions) != ((game.observation_size,), game.num_actions):
        raise ValueError(
            f"this model takes observations of shape {shape} and has {actions} actions, but "
            f"{game!r} has shape ({game.observation_size},) and {game.num_actions} actions"
        )
    scorers = "get_distribution", "q_net", "quantile_net", "action_net"
    if not any(hasattr(network, part) for part in scorers):
        raise ValueError(
            f"a {type(network).__name__} cannot play by itself: wrap it in an object with an "
            "act(state) method"
        )
