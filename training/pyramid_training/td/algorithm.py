"""Value learning by self-play, from all seats at once, as a stable-baselines3 algorithm."""

import math
import os
import time
from numbers import Real
from typing import Any, ClassVar, NamedTuple, NoReturn, Self

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.save_util import is_json_serializable
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.utils import (
    ConstantSchedule,
    configure_logger,
    get_system_info,
    update_learning_rate,
)
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from torch import nn

from pyramid_envs.bots.factory import saved_network
from pyramid_envs.bots.own_game import trained_on
from pyramid_envs.engine.game import Game, as_game
from pyramid_envs.engine.internals import bytes_of, layout_text, starts, stored_positions
from pyramid_envs.engine.streams import STREAM, Seed, new_streams, sequence
from pyramid_envs.io.checks import as_path, one_of, short_repr, whole_number
from pyramid_envs.io.file_kinds import POLICY, check_replaceable
from pyramid_envs.io.yaml_file import Document
from pyramid_envs.nn.policy_file import fingerprints_for, save_policy
from pyramid_envs.nn.registered import NETWORKS
from pyramid_envs.nn.transfer import fitted
from pyramid_envs.nn.value_network import ValueNetwork
from pyramid_envs.user_code.fingerprints import changed
from pyramid_training.compute.generators import GAMES_SEED, LEARNER_SEED
from pyramid_training.compute.hardware import checked_device, cpu_settings
from pyramid_training.compute.saving import load_network_state, network_state
from pyramid_training.config.keys import MAX_ROLLOUT, MAX_THREADS, Schedule, Td
from pyramid_training.config.registries import checked_network
from pyramid_training.config.schema import validate
from pyramid_training.config.td_settings import check_td_may_play, completed, starting_from
from pyramid_training.td import play as td_play
from pyramid_training.td.model_file import read_model, write_model
from pyramid_training.td.own_module import ModulePolicy, defined_class
from pyramid_training.td.policies import DensePolicy, PositionPolicy, ValuePolicy
from pyramid_training.td.update import update

_SHAPE = ("inputs", "standing", "net_arch", "patterns", "network", "network_kwargs")
_ARGUMENTS = ("verbose", "tensorboard_log", "threads", "num_timesteps")  # that are kept as they are
_PROGRESS = np.linspace(0, 1, 1025)  # where a schedule that is a function is sampled


class _Interpolated(NamedTuple):
    """A schedule through values at even steps of the progress remaining."""

    values: list[float]

    def __call__(self, remaining: float) -> float:
        return float(np.interp(remaining, np.linspace(0, 1, len(self.values)), self.values))


class _NoEnv(NamedTuple):
    """TD plays without an env, but the library's callbacks ask one how many games are played."""

    num_envs: int

    def has_attr(self, name: str) -> bool:
        return False


class TD(BaseAlgorithm):
    """Temporal-difference learning of a value network by self-play, from all seats at once.

    The network estimates each seat's chance of winning from a position. The model plays by trying
    every legal move, and taking the one that leads to the best position. It is a stable-baselines3
    algorithm with that library's methods, except `predict`, and it uses no global generator.

    Args:
        policy: `"MlpPolicy"` for the built-in network, or the class of a torch module of your own.
        env: A game's name, a `Game`, or one of this package's envs. TD plays the game itself,
            so from an env it takes only the game and the number of envs.
        num_envs: How many games are played at once. By default 1,024, or a vector env's number.
        seed: Fixes the first weights and every game. None draws a fresh seed.
        device: `"cpu"`, `"cuda"`, `"cuda:N"`, `"mps"` or `"auto"`. That means the CPU for the
            built-in network, and a GPU, if there is one, for a module of your own.
        verbose: As in stable-baselines3: 1 prints the metrics.
        tensorboard_log: A folder for TensorBoard's logs, if you want them.
        threads: How many threads share the games and the minibatches. By default, torch's number.
        **settings: The keys under `td:` in a config, such as `net_arch` or `td_lambda`. Here
            `learning_rate` may also be a function of the progress remaining, from 1 to 0.

    Examples:
        >>> model = TD("MlpPolicy", "freeze_tag", seed=0).learn(50_000)
        >>> result = pe.evaluate(model, "freeze_tag", against="random", games=100)
        >>> model.save_policy("freeze_tag.safetensors")
    """

    policy_aliases: ClassVar[dict[str, Any]] = {"MlpPolicy": ValuePolicy}
    policy: PositionPolicy  # type: ignore[assignment]
    _samples: td_play.Samples | None  # of the last round

    def __init__(
        self,
        policy: str | type[nn.Module],
        env: Any,
        *,
        num_envs: int | None = None,
        seed: Seed = None,
        device: str = "auto",
        verbose: int = 0,
        tensorboard_log: str | None = None,
        threads: int | None = None,
        **settings: Any,
    ) -> None:
        self.game, count = _game_of(env)
        if self.game.has_secrets:  # one that is undeclared is looked for only before learning
            check_td_may_play(self.game)
        self.module_class = None
        if isinstance(policy, str):
            one_of("policy", policy, self.policy_aliases)
        elif policy is not ValuePolicy:
            self.module_class = checked_network(policy)
            settings = {"network": NETWORKS.name_of(policy), **settings}
        rate = settings.pop("learning_rate") if callable(settings.get("learning_rate")) else None
        self.settings = self._checked(settings)
        super().__init__(
            "MlpPolicy",
            None,
            rate or self.settings.learning_rate,
            tensorboard_log=tensorboard_log,
            verbose=verbose,
            device=checked_device(str(device), may_use_gpu=bool(self.settings.network)),
        )
        self.threads, self.n_envs = threads, (count or 1024) if num_envs is None else num_envs
        self._check_sizes()
        self.set_random_seed(sequence(seed))
        self._setup_model()

    @classmethod
    def from_policy(
        cls, source: str | os.PathLike[str], game: Game | str | None = None, **settings: Any
    ) -> Self:
        """Make a model from a saved value network, to inspect it, export it or train it further.

        Args:
            source: The path of a TD run or of its policy file, or `"expert"`.
            game: The game to play, which may have any options that the weights fit. By default,
                the game that the network was trained on. `"expert"` needs one.
            **settings: Other keywords of the constructor. The network supplies its own shape.

        Returns:
            A new model with those weights.

        Raises:
            ValueError: If `source` is not a value network, or its weights do not fit the game.
        """
        game = trained_on(os.fspath(source)) if game is None else _game_of(game)[0]
        if game is None:
            raise ValueError(
                f"{short_repr(source)} is no run or policy file; for 'expert', give a game"
            )
        network = saved_network(source, game)
        if not isinstance(network, ValueNetwork):
            raise ValueError(f"{source} was not trained by TD, and has no value network for it")
        shape = validate(
            Td, Document({k: settings[k] for k in _SHAPE if k in settings}, {(): "TD"})
        )
        shape_keys = starting_from(network, shape).model_dump(include=set(_SHAPE))
        model = cls("MlpPolicy", game, **settings | shape_keys)
        model.policy.take(network)
        return model

    @classmethod
    def load(
        cls,
        path: Any,
        env: Any = None,
        device: torch.device | str = "auto",
        custom_objects: dict[str, Any] | None = None,
        print_system_info: bool = False,
        force_reset: bool = False,
        **changes: Any,
    ) -> Self:
        """Load a model that `save` wrote. It goes on learning as if it had never stopped.

        No code in the file is run, so define or register a module of your own before loading.

        Args:
            path: The zip file.
            env: Another game or env to go on in, as for `set_env`. By default, the saved game.
            device: Where the network runs, as in the constructor.
            custom_objects: Values that replace the saved settings or attributes of those names.
            print_system_info: Whether to print the versions of this system's libraries.
            force_reset: Whether to begin new games, instead of continuing the saved ones. It also
                lets the weights load after an edit of your rules or network.
            **changes: Keywords of the constructor. They may change any setting except the
                network's shape.

        Returns:
            The model.
        """
        if print_system_info:
            get_system_info()
        data, custom = read_model(path), dict(custom_objects or {})
        changes = {k: custom.pop(k) for k in custom.keys() & Td.model_fields.keys()} | changes
        count = changes.pop("num_envs", changes.pop("n_envs", None))
        seed, attributes = changes.pop("seed", None), data["attributes"]
        name = data["settings"].get("network")
        model = cls(
            custom.pop("module_class", None) or (defined_class(name) if name else "MlpPolicy"),
            Game(**data["game"]),
            device=str(device),
            num_envs=attributes["n_envs"],
            **{"patterns": False} | data["settings"],  # which came with release 0.4
        )
        edited = changed(data.get("fingerprints", {}), fingerprints_for(model.value_network()))
        if edited and not force_reset:
            raise ValueError(
                f"{path} was saved before an edit of the {' and the '.join(edited)}. "
                "To transfer its weights to new games, give force_reset=True"
            )
        model.load_state_dict(data)
        groups = zip(model.policy.optimizer.param_groups, data["optimizer"], strict=True)
        for group, stored in groups:
            group |= {key: stored[key] for key in stored.keys() & group.keys() - {"params"}}
        if rates := data["learning_rates"]:
            changes = {"learning_rate": _Interpolated(rates)} | changes
        vars(model).update({k: x for k, x in attributes.items() if not hasattr(cls, k)} | custom)
        model.set_env(model.game if env is None else env, force_reset)
        model.n_envs = model.n_envs if count is None else count
        model.set_random_seed(seed)
        model._change(changes)
        return model

    def __setattr__(self, name: str, value: Any) -> None:
        """As in SB3, a setting may be changed between rounds by its name."""
        if name in Td.model_fields and hasattr(self, "policy"):
            self._change({name: value})
        else:
            super().__setattr__(name, value)

    def set_env(self, env: Any, force_reset: bool = False) -> None:
        """Go on learning in another game that the weights fit, or with another number of games.

        Args:
            env: A game's name, a `Game` or an env. A vector env also sets the number of games.
            force_reset: Whether to begin new games even if the game stays the same.
        """
        game, count = _game_of(env)
        if game != self.game:
            fitted("this model", self.value_network(), game, transfer=True)
            parameters: Any = self.get_parameters()
            self.game = game
            self._setup_model()
            self.set_parameters(parameters)
        self.n_envs = count or self.n_envs
        self._check_sizes()
        if force_reset:
            self.positions = starts(self.game, self.n_envs)

    def set_random_seed(self, seed: Seed = None) -> None:
        """Begin new games, from which all that follows depends on the seed and the weights."""
        if seed is not None:
            self.rng = np.random.default_rng(sequence(seed, LEARNER_SEED))
            self.dice = new_streams(seed, self.n_envs, GAMES_SEED)
            self.positions = starts(self.game, self.n_envs)

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int = 10,
        tb_log_name: str = "TD",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """Train by self-play, in rounds of play that are each followed by an update.

        Args:
            total_timesteps: How many steps to train for, rounded up to a whole round. A step is
                a position in which a seat has a choice or chance moves.
            callback: A stable-baselines3 callback, a function or a list. It gets a round's step
                events once that round has been played.
            log_interval: How many rounds pass between rows of metrics.
            tb_log_name: The run's name in TensorBoard.
            reset_num_timesteps: Whether the count of steps starts again from 0.
            progress_bar: Whether to show stable-baselines3's progress bar.

        Returns:
            This model.
        """
        check_td_may_play(self.game)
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
        with cpu_settings(self._threads):
            while going:
                self._current_progress_remaining = 1 - self.num_timesteps / total_timesteps
                going = self.collect(callback) and self.num_timesteps < total_timesteps
                self.train()
                rounds += 1
                if log_interval and (rounds % log_interval == 0 or not going):
                    self.dump_logs()
        callback.on_training_end()
        return self

    def collect(self, callback: BaseCallback) -> bool:
        """Play a round. Gives whether the callback wants more."""
        callback.on_rollout_start()
        self._check_sizes()
        self._fit_games()
        settings, count = self.settings, self.n_envs
        self._samples = samples = td_play.new_samples(self.game, count * settings.n_steps)
        ended, truncated, lengths, decisions = td_play.play(
            self.policy.evaluators(min(self._playing_threads, count)),
            self.positions,
            self.dice,
            samples,
            settings.simulations,
            settings.exploration(self._current_progress_remaining),
        )
        td_play.find_targets(samples, count, settings.td_lambda, settings.gamma)
        self.logger.record("rollout/decisions", decisions)
        self.logger.record("rollout/games", ended)
        if ended:
            self.logger.record("rollout/game_length", lengths / ended)
            self.logger.record("rollout/truncated", truncated / ended)
        going = True
        for dones in samples.ends.reshape(settings.n_steps, -1):
            self.num_timesteps += count
            callback.update_locals(locals() | {"dones": dones})
            going &= bool(callback.on_step())
        callback.on_rollout_end()
        return going

    def train(self) -> None:
        """Minibatches are runs of samples, which are the same step of different games."""
        if self._samples is None:
            return
        rate = self.lr_schedule(self._current_progress_remaining)
        if not (isinstance(rate, Real) and math.isfinite(rate) and rate >= 0):
            raise ValueError(f"learning_rate gave {short_repr(rate)}, which is no step size")
        update_learning_rate(self.policy.optimizer, rate)
        count, size = len(self._samples.ends), self.settings.batch_size
        epochs = [
            self.rng.permutation(range(0, count, size)) for _ in range(self.settings.n_epochs)
        ]
        firsts = np.concatenate(epochs)
        minibatches = np.stack([firsts, np.minimum(firsts + size, count)], axis=1)
        seed = int(self.rng.integers(2**63))
        loss, error = update(self.policy, self._samples, minibatches, self._threads, seed)
        self.logger.record("train/learning_rate", rate)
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
        try:
            return self.policy.network()
        except ValueError as error:
            raise ValueError(f"this model cannot be used: {error}") from None

    def save_policy(self, path: str | os.PathLike[str]) -> None:
        """Write the network as a policy file, which can be given wherever a bot is expected.

        The file plays without torch, unless the network is a module of your own.

        Args:
            path: The file, usually ending in `.safetensors`.
        """
        check_replaceable(as_path(path), POLICY)
        save_policy(self.value_network(), path)

    def save(self, path: Any, exclude: Any = None, include: Any = None) -> None:
        """Write all that `load` needs to go on learning, as a zip file.

        The file holds no code, so a `learning_rate` function is kept as a list of its values.
        The model's attributes are kept if they are plain JSON data.

        Args:
            path: The file to write.
            exclude: The names of attributes to leave out.
            include: The names of attributes to keep that would otherwise be left out.
        """
        network = self.value_network()  # a diverged model must not replace a good file
        self._fit_games()
        left_out = {*self._excluded_save_params(), *(exclude or ())} - {*(include or ()), "n_envs"}
        rate, game = self.learning_rate, self.game
        rates = None if isinstance(rate, Schedule) else map(self.lr_schedule, _PROGRESS.tolist())
        content = {
            "game": {"name": game.name, "version": game.version, "options": game.options},
            "fingerprints": fingerprints_for(network),
            "settings": self.settings.model_dump(),
            "learning_rates": rates and list(map(float, rates)),
            "attributes": {
                k: x for k, x in vars(self).items() if k not in left_out and is_json_serializable(x)
            },
            "optimizer": self.policy.optimizer.state_dict()["param_groups"],
        }
        write_model(path, content | self.state_dict())

    def state_dict(self) -> dict[str, Any]:
        """The weights, the optimiser, the games in progress and the generators."""
        games = {"positions": bytes_of(self.positions), "dice": self.dice.view(np.uint64)}
        return {
            "model": network_state(self) | {"rng": self.rng.bit_generator.state},
            "games": games | {"layout": layout_text(self.game)},
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        games = state["games"]
        load_network_state(self, state["model"])
        self.rng.bit_generator.state = state["model"]["rng"]
        self.dice.view(np.uint64)[:] = games["dice"]
        if games["positions"] is not None:
            self.positions = stored_positions(self.game, games["positions"], games["layout"])

    def get_env(self) -> Any:
        return _NoEnv(self.n_envs)

    def predict(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise ValueError(
            "TD values positions, and cannot act on an observation: "
            "play it with pyramid_envs.make_bot(model, game) or pyramid_envs.Search(game, model), "
            "and evaluate it with EvaluateAgainst"
        )

    @property
    def _threads(self) -> int:
        return self.threads or torch.get_num_threads()

    @property
    def _playing_threads(self) -> int:
        if isinstance(self.policy, ModulePolicy):
            return self.policy.playing_threads(self._threads, self.n_envs)
        return self._threads

    def _checked(self, settings: dict[str, Any]) -> Td:
        document = Document(settings, {(): "TD"})
        return completed(validate(Td, document), self.game, document.blaming, not self.module_class)

    def _change(self, changes: dict[str, Any]) -> None:
        if changes.get("learning_rate") == 0:  # SB3's users load a model so, only to play it
            changes = changes | {"learning_rate": ConstantSchedule(0)}
        rate = changes.get("learning_rate")
        keys = {
            k: x
            for k, x in changes.items()
            if k not in _ARGUMENTS and not (x is rate and callable(x))
        }
        settings = self._checked(vars(self.settings) | keys)
        for key in _SHAPE:
            if (own := getattr(self.settings, key)) != getattr(settings, key):
                raise ValueError(f"this model's {key} is {own}, which its weights depend on")
        self.settings = settings
        vars(self).update({key: changes[key] for key in _ARGUMENTS if key in changes})
        if "learning_rate" in changes:
            vars(self)["learning_rate"] = rate if callable(rate) else settings.learning_rate
            self._setup_lr_schedule()
        self._check_sizes()

    def _check_sizes(self) -> None:
        steps = whole_number("num_envs", self.n_envs, 1, MAX_ROLLOUT) * self.settings.n_steps
        if steps > MAX_ROLLOUT:
            raise ValueError(
                f"num_envs times n_steps must be at most {MAX_ROLLOUT:,}, not {steps:,}"
            )
        if self.threads is not None:
            whole_number("threads", self.threads, 1, MAX_THREADS)

    def _fit_games(self) -> None:
        """Compiled code trusts these sizes, and anyone may have set them. Games to spare end."""
        if self.policy.game != self.game:
            raise ValueError("this model's policy is for another game: change that with set_env")
        if self.positions.game != self.game or len(self.positions) != self.n_envs:
            self.positions = starts(self.game, self.n_envs)
        if getattr(self.dice, "dtype", None) != STREAM or self.dice.shape != (self.n_envs,):
            self.dice = new_streams(int(self.rng.integers(2**63)), self.n_envs)

    def _setup_model(self) -> None:
        self._setup_lr_schedule()
        self._samples = None
        policy: PositionPolicy
        if self.settings.network:
            policy = ModulePolicy(self.game, self.settings, self.rng, self.module_class)
        else:
            kind = ValuePolicy if self.settings.inputs == "crafted" else DensePolicy
            policy = kind(self.game, self.settings, self.rng)
        self.policy = policy.to(self.device)
        self.policy.optimizer = torch.optim.Adam(
            policy.parameters(), eps=policy.epsilon, fused=True
        )
        self.observation_space, self.action_space = policy.observation_space, policy.action_space

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_samples", "module_class"]

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer"], []


def _game_of(env: Any) -> tuple[Game, int | None]:
    """And for a vector env, its number of games. TD plays all seats, so that is all it takes."""
    if isinstance(env, Game | str):
        return as_game(env), None
    if isinstance(env, VecEnvWrapper):
        raise ValueError(
            f"TD plays the game itself, so a {type(env).__name__} would have no effect"
        )
    if isinstance(env, VecEnv):
        game = env.get_attr("game")[0] if env.has_attr("game") else None
    else:
        game = getattr(getattr(env, "unwrapped", env), "game", None)
    if not isinstance(game, Game):
        raise ValueError(f"TD takes a game, its name or one of our envs, not {short_repr(env)}")
    return game, getattr(env, "num_envs", None)


def _whole(number: float) -> float:
    """SB3's users write `learn(1e6)`."""
    return int(number) if isinstance(number, float) and number.is_integer() else number
