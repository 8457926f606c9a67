"""Self-play and fair evaluation, as callbacks for any stable-baselines3 algorithm."""

import copy
from abc import abstractmethod
from collections import deque
from collections.abc import Mapping
from numbers import Real
from weakref import WeakKeyDictionary

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from pyramid_envs.arena.evaluation import evaluate
from pyramid_envs.arena.match import fixed_seed
from pyramid_envs.arena.results import Evaluation
from pyramid_envs.bots.base import Bot
from pyramid_envs.bots.factory import BotSpec, make_bot, name_of
from pyramid_envs.bots.networks.model import Normaliser, model_bot
from pyramid_envs.engine.game import Game
from pyramid_envs.support.checks import flag, shown, whole_number
from pyramid_training.config.keys import LATEST, PAST
from pyramid_training.config.labels import labels_of

_RIVALS = WeakKeyDictionary[object, list[str]]()  # of each model, so that their labels differ


class _Periodic(BaseCallback):
    """Plays the model as a bot, each time that its steps pass a multiple of `every`."""

    def __init__(self, every: int) -> None:
        super().__init__()
        self.every = whole_number("every", every, 1)

    @abstractmethod
    def _act(self) -> None: ...

    def _on_training_start(self) -> None:
        self._game, self._steps_before = self._find_game(), self.num_timesteps
        self._is_first_step = True

    def _on_step(self) -> bool:
        due = self._is_due()
        if due or self._is_first_step:
            self._check_that_a_bot_sees_what_the_model_sees()
            make_bot(self.model, self._game)  # refuses a kind of policy that cannot play
        if due:
            self._act()
        self._steps_before, self._is_first_step = self.num_timesteps, False
        return True

    def _is_due(self) -> bool:
        return self.num_timesteps // self.every > self._steps_before // self.every

    def _find_game(self) -> Game:
        game, env = getattr(self.model, "game", None), self.model.get_env()
        if game is None and env is not None and env.has_attr("game"):
            (game,) = env.get_attr("game", 0)
        if not isinstance(game, Game):
            raise ValueError(f"{type(self).__name__} needs a model that learns a pyramid-envs game")
        return game

    def _check_that_a_bot_sees_what_the_model_sees(self) -> None:
        if (given := self.locals.get("new_obs")) is None:
            return
        (state,) = self.training_env.get_attr("game_state", 0)
        seen = Normaliser.of(self.model)(state.observation())
        alike = isinstance(given, np.ndarray) and given[0].shape == seen.shape
        if not (alike and np.allclose(given[0], seen, atol=1e-5)):
            raise ValueError(
                f"{type(self).__name__} cannot play this model as a bot, since a wrapper other "
                "than VecNormalize changes its observations. Make that change in the policy's "
                "features extractor instead"
            )


class SelfPlay(_Periodic):
    """Seats frozen copies of the model, made at its first step and then every `every` steps.

    `opponents` maps to weights: `latest`, the newest copy; `past`, the `pool_size` before it; and
    any bots.
    """

    def __init__(
        self,
        every: int = 20_000,
        *,
        pool_size: int = 6,
        opponents: Mapping[BotSpec, float] | None = None,
    ) -> None:
        super().__init__(every)
        if not isinstance(opponents, Mapping | None):
            raise ValueError(f"opponents must map names to weights, not {shown(opponents)}")
        self._weights = {LATEST: 1.0, PAST: 1.0} if opponents is None else dict(opponents)
        if not all(isinstance(weight, Real) for weight in self._weights.values()):
            raise ValueError(f"the weights of opponents must be numbers, not {shown(opponents)}")
        self.snapshots = deque[Bot](maxlen=whole_number("pool_size", pool_size, 1) + 1)

    def _on_training_start(self) -> None:
        super()._on_training_start()
        env = self.model.get_env()
        if env is None or not env.has_attr("set_opponents"):
            raise ValueError("SelfPlay needs an env whose opponents can be set; a run has its own")
        self._bots = {
            spec: make_bot(spec, self._game, deterministic=False)
            for spec in self._weights
            if spec not in (LATEST, PAST)
        }

    def _is_due(self) -> bool:
        return self._is_first_step or super()._is_due()

    def _act(self) -> None:
        self.snapshots.append(self._frozen())
        *past, latest = self.snapshots
        players = {LATEST: [latest], PAST: past or [latest]}
        pool: dict[Bot, float] = {}
        for spec, weight in self._weights.items():
            bots = players.get(spec) or [self._bots[spec]]
            pool |= {bot: pool.get(bot, 0) + weight / len(bots) for bot in bots}
        self.training_env.env_method("set_opponents", pool)
        self.logger.record("rollout/pool_size", len(past))

    def _frozen(self) -> Bot:
        policy = self.model.policy
        # Not needed for play; and a distribution left by an update cannot be copied.
        distribution = getattr(getattr(policy, "action_dist", None), "distribution", None)
        left_out = {id(part): None for part in (policy.optimizer, distribution)}
        network, normaliser = copy.deepcopy((policy, Normaliser.of(self.model)), left_out)
        return model_bot(network, normaliser, self._game, 0, deterministic=False)


class EvaluateAgainst(_Periodic):
    """Runs `evaluate` on the same seeds every `every` steps and at the end, and logs the result.

    `results` has each `Evaluation`, by its step.
    """

    def __init__(
        self,
        against: BotSpec = "heuristic",
        every: int = 50_000,
        games: int = 400,
        *,
        seed: int | None = 0,
        deterministic: bool = True,
    ) -> None:
        super().__init__(every)
        self._against, self._games = against, whole_number("games", games, 1)
        self._seed, self._deterministic = fixed_seed(seed), flag("deterministic", deterministic)
        self.results: dict[int, Evaluation] = {}

    def _on_training_start(self) -> None:
        super()._on_training_start()
        make_bot(self._against, self._game)  # a mistake is found now, and not hours in
        rivals = _RIVALS.setdefault(self.model, [])
        rivals.append(name_of(self._against))
        self._label = labels_of(rivals)[rivals[-1]]

    def _on_training_end(self) -> None:
        self._act()

    def _act(self) -> None:
        steps, match = self.model.num_timesteps, (self._against, self._games, self._seed)
        result = evaluate(self.model, self._game, *match, deterministic=self._deterministic)
        self.results[steps] = result
        for name, value in evaluation_metrics(self._label, result).items():
            self.logger.record(name, value)
        self.logger.record("time/total_timesteps", steps, exclude="tensorboard")
        self.logger.dump(steps)


def evaluation_metrics(rival: str, result: Evaluation) -> dict[str, float]:
    low, high = result.interval
    measures = {
        "win_rate": result.win_rate,
        "low": low,
        "high": high,
        "ties": result.ties,
        "share": result.win_share,
        "share_low": result.share_interval[0],
        "share_high": result.share_interval[1],
        "mean_return": result.mean_return,
        "truncated": result.truncated,
    }
    return {f"eval/{rival}/{name}": value for name, value in measures.items()}
