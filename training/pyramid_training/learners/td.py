"""Value learning by self-play, from all seats at once, as a stable-baselines3 algorithm."""

import os
import time
from typing import Any, ClassVar, NamedTuple, NoReturn, Self

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.utils import configure_logger

from pyramid_envs.bots.networks.evaluator import network_evaluator
from pyramid_envs.bots.networks.policy_file import save_policy
from pyramid_envs.bots.networks.value_network import ValueNetwork
from pyramid_envs.bots.searches.tree import new_tree
from pyramid_envs.engine.game import Game, as_game
from pyramid_envs.engine.inside import bytes_of, compiled_game, starts
from pyramid_envs.engine.streams import Seed, new_streams, sequence
from pyramid_envs.envs.common import observation_box
from pyramid_envs.kit.definition import MAX_MOVES
from pyramid_envs.kit.inputs import INPUTS
from pyramid_envs.support.checks import one_of, whole_number
from pyramid_envs.support.hardware import check_memory
from pyramid_envs.support.yaml_file import Document
from pyramid_training.config.keys import MAX_ROLLOUT, Td
from pyramid_training.config.schema import validate
from pyramid_training.learners import td_loops
from pyramid_training.learners.hardware import checked_device, cpu_settings
from pyramid_training.learners.protocol import GAMES_SEED, LEARNER_SEED
from pyramid_training.networks.value import ValuePolicy


class _NoEnv(NamedTuple):
    """TD plays without an env, but the library's callbacks ask one how many games are played."""

    num_envs: int

    def has_attr(self, name: str) -> bool:
        return False


class TD(BaseAlgorithm):
    """`env` is a game or its name. `settings` are the keys under `td:` in a config.

    `learning_rate` may also be a function of the progress remaining. No global generator is used.
    """

    policy_aliases: ClassVar[dict[str, Any]] = {"MlpPolicy": ValuePolicy}
    policy: ValuePolicy  # type: ignore[assignment]

    def __init__(
        self,
        policy: str | type[ValuePolicy],
        env: Game | str,
        *,
        num_envs: int = 1024,
        seed: Seed = None,
        device: str = "auto",
        verbose: int = 0,
        tensorboard_log: str | None = None,
        _init_setup_model: bool = True,
        **settings: Any,
    ) -> None:
        if policy is not ValuePolicy:
            one_of("policy", policy, self.policy_aliases)
        rate = settings.pop("learning_rate") if callable(settings.get("learning_rate")) else None
        self.settings = validate(Td, Document(settings, {(): "TD"}))
        super().__init__(
            "MlpPolicy",
            None,
            rate or self.settings.learning_rate,
            tensorboard_log=tensorboard_log,
            verbose=verbose,
            device=checked_device(str(device)),
        )
        if _init_setup_model:  # `load` does without, and then sets the attributes itself
            self.game = as_game(env)
            self.n_envs = whole_number("num_envs", num_envs, 1, MAX_ROLLOUT)
            self.observation_space = observation_box(self.game, np.dtype(np.int8))
            self.action_space = spaces.Discrete(self.game.num_actions)
            root = sequence(seed)
            self.rng = np.random.default_rng(sequence(root, LEARNER_SEED))
            self.dice = new_streams(root, self.n_envs, GAMES_SEED)
            self._setup_model()

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int = 10,
        tb_log_name: str = "TD",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """A step is a position with a choice or a roll. Rounds are always whole."""
        self.num_timesteps *= not reset_num_timesteps
        self._num_timesteps_at_start, self.start_time = self.num_timesteps, time.time_ns()
        total_timesteps = self.num_timesteps + whole_number(
            "total_timesteps", _whole(total_timesteps), 1
        )
        self._total_timesteps = total_timesteps
        if not self._custom_logger:
            self._logger = configure_logger(
                self.verbose, self.tensorboard_log, tb_log_name, reset_num_timesteps
            )
        callback = self._init_callback(callback, progress_bar)
        callback.on_training_start(locals(), globals())
        rounds, going = 0, True
        with cpu_settings(torch.get_num_threads()):
            while going and self.num_timesteps < total_timesteps:
                self.set_progress(1 - self.num_timesteps / total_timesteps)
                going = self.collect(callback)
                self.train()
                rounds += 1
                if log_interval and rounds % log_interval == 0:
                    self.dump_logs()
        callback.on_training_end()
        return self

    def set_progress(self, remaining: float) -> None:
        """Move the schedules: 1 is their start, and 0 their end."""
        self._current_progress_remaining = remaining

    def collect(self, callback: BaseCallback) -> bool:
        """Play a round in compiled code. Gives whether the callback wants more."""
        settings, game, tally = self.settings, self.game, np.zeros(3, np.int64)
        callback.on_rollout_start()
        actor = td_loops.Actor(
            compiled_game(game).rules,
            network_evaluator(self.value_network()),
            new_tree(1 + MAX_MOVES, game.num_players),
            settings.exploration(self._current_progress_remaining),
        )
        games = bytes_of(self.positions), self.dice, bytes_of(starts(game, 1))
        td_loops.play(actor, games, self._samples, tally)
        td_loops.find_targets(self._samples, self.n_envs, settings.td_lambda, settings.gamma)
        ended, truncated, decisions = tally.tolist()
        self.logger.record("rollout/games", ended)
        if ended:
            self.logger.record("rollout/game_length", decisions / ended)
            self.logger.record("rollout/truncated", truncated / ended)
        going = True
        for dones in self._samples.ends.reshape(settings.n_steps, -1):
            self.num_timesteps += self.n_envs
            callback.update_locals(locals() | {"dones": dones})
            going &= bool(callback.on_step())
        callback.on_rollout_end()
        return going

    def train(self) -> None:
        """Minibatches are runs of samples, which are the same step of different games."""
        optimizer, samples, size = self.policy.optimizer, self._samples, self.settings.batch_size
        self._update_learning_rate(optimizer)
        losses, errors = [], []
        for _ in range(self.settings.n_epochs):
            for first in self.rng.permutation(range(0, len(samples.targets), size)):
                rows = slice(first, first + size)
                playing, following, targets = (
                    torch.as_tensor(array[rows], device=self.device)
                    for array in (samples.playing, samples.following, samples.targets)
                )
                log_chances = self.policy(samples.inputs[rows], playing, following).log_softmax(1)
                losses.append(-(targets * log_chances).sum() / len(targets))
                errors.append((log_chances.detach().exp() - targets).square().mean())
                optimizer.zero_grad()
                torch.autograd.backward(losses[-1])
                optimizer.step()
        loss, error = (torch.stack(each).mean().item() for each in (losses, errors))
        if not np.isfinite(loss):
            raise ValueError("training has diverged: try a lower learning_rate")
        self.logger.record("train/loss", loss)
        self.logger.record("train/td_error", error**0.5)
        self.logger.record("train/standing_weight", self.policy.weights["standing"].item())

    def dump_logs(self) -> None:
        seconds = max(time.time_ns() - self.start_time, 1) / 1e9
        self.logger.record(
            "time/fps", int((self.num_timesteps - self._num_timesteps_at_start) / seconds)
        )
        self.logger.record("time/total_timesteps", self.num_timesteps, exclude="tensorboard")
        self.logger.dump(self.num_timesteps)

    def value_network(self) -> ValueNetwork:
        """A copy of the network as it is now: what `make_bot` and `Search` take from this model."""
        return self.policy.network()

    def save_policy(self, path: str | os.PathLike[str]) -> None:
        """Write a policy file, which plays with the base install."""
        save_policy(self.value_network(), path)

    def get_env(self) -> Any:
        return _NoEnv(self.n_envs)

    def predict(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise ValueError(
            "TD values positions, and cannot act on an observation: "
            "play it with pyramid_envs.make_bot(model, game) or pyramid_envs.Search(game, model), "
            "and evaluate it with EvaluateAgainst"
        )

    def _setup_model(self) -> None:
        self._setup_lr_schedule()
        count, seats = self.n_envs * self.settings.n_steps, self.game.num_players
        check_memory(f"a round of {count:,} steps", count * seats * INPUTS.itemsize)
        self._samples = td_loops.new_samples(count, seats)
        self.positions = starts(self.game, self.n_envs)
        shape = self.observation_space, self.action_space, self.game, self.settings.net_arch
        self.policy = ValuePolicy(*shape, self.rng).to(self.device)
        self.policy.optimizer = torch.optim.Adam(self.policy.parameters(), fused=True)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_samples", "positions"]

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer"], []


def _whole(number: float) -> float:
    """SB3's users write `learn(1e6)`."""
    return int(number) if isinstance(number, float) and number.is_integer() else number
