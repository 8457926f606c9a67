"""The learner of `algorithm: sb3` and of `algorithm: ppo`, which is one such algorithm."""
# ruff: noqa: SLF001  (stable-baselines3 has no public way to carry on in mid-game)

import math
import pickle
from contextlib import ExitStack
from typing import Any

import numpy as np
from sb3_contrib import QRDQN
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.utils import LinearSchedule, set_random_seed
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from pyramid_envs.bots.base import BuiltInBot
from pyramid_envs.bots.factory import make_bot, saved_network
from pyramid_envs.engine.streams import sequence
from pyramid_envs.envs.common import checked_num_envs
from pyramid_envs.envs.seat_batch import SeatBatch
from pyramid_envs.nn.normaliser import Normaliser
from pyramid_envs.nn.policy import action_facts
from pyramid_envs.parallel.generators import kept_generators
from pyramid_training.compute.generators import GAMES_SEED, LEARNER_SEED, seeded_torch
from pyramid_training.compute.hardware import checked_device
from pyramid_training.compute.saving import load_network_state, network_state
from pyramid_training.config.classes import parameters_of
from pyramid_training.config.keys import LATEST, PAST, SB3_ROUND, Config, Line
from pyramid_training.config.labels import labels_in
from pyramid_training.config.loading import sb3_of
from pyramid_training.config.sb3_settings import Sb3Settings
from pyramid_training.fact_policy import FactPolicy
from pyramid_training.runs.games import RunGames
from pyramid_training.runs.learner import Learner, rounded_up
from pyramid_training.runs.metrics import GAME_METRICS, IMITATION_METRICS, PPO_METRICS
from pyramid_training.sb3.export import model_file
from pyramid_training.sb3.fast_ppo import FastMaskablePPO
from pyramid_training.sb3.imitation import ImitatingPPO, Teaching
from pyramid_training.sb3.mlp import ACTIVATIONS, draw_weights
from pyramid_training.sb3.policy_files import follow_policy, start_from
from pyramid_training.sb3.self_play import SelfPlay
from pyramid_training.sb3.shaping import VecShaping
from pyramid_training.sb3.vec_env import GameVecEnv

_STATISTICS = "mean", "var", "count"


class Sb3Learner(Learner):
    headline = "rollout/ep_rew_mean", "mean return in training games"

    def __init__(self, config: Config) -> None:
        self._config, self._game = config, config.load_game()
        if config.imitation:
            self.imitation_steps = rounded_up(config.imitation.steps, config.rollout_size)
        settings = sb3_of(config) if config.algorithm == "sb3" else self._ppo_settings()
        self.model = self._model(settings, self._env(settings))
        rollout = _rollout_size(self.model)
        self.total_steps = rounded_up(config.total_timesteps, rollout)
        self.steps_per_round = rounded_up(SB3_ROUND if config.algorithm == "sb3" else 1, rollout)
        has_past = config.weights_at(0.5).get(PAST)
        self._self_play = SelfPlay(
            every := config.self_play.snapshot_every,
            pool_size=config.self_play.pool_size,
            opponents=config.opponents,
            after=max(every, self.imitation_steps) if has_past else math.inf,
            refresh_every=self.steps_per_round,
        )
        self._self_play.labels = labels_in(config)
        self.callbacks = [self._self_play, _Scheduled(settings.scheduled)]
        self.columns, self._generators = _columns(config), ExitStack()
        self._has_global_generators = False

    def start(self, state: dict[str, Any] | None) -> None:
        model, first = self.model, self._config.initial_policy
        self._self_play.init_callback(model)
        if state:
            self._load_model(state)
            self._self_play.load_state_dict(state["league"])
        elif first:
            try:
                start_from(saved_network(first, self._game), model)
            except ValueError as misfit:
                raise ValueError(f"initial_policy: {misfit}") from None
        self._self_play.take_seats(self._games, self.total_steps)
        model.logger.name_to_value.clear()
        if state and not hasattr(model.policy, "lstm_actor"):  # whose memory is of these games
            self._load_games(state["games"])
        else:
            self._games.batch.reseed(sequence(self._config.seed, GAMES_SEED, model.num_timesteps))
            model._setup_learn(0, reset_num_timesteps=False)  # the first games, and their errors
        self._counted.take_metrics()

    def state_dict(self) -> dict[str, Any]:
        numbers = {k: x for k, x in vars(self.model).items() if type(x) in (int, float)}
        numbers.pop("start_time", None)
        state = {
            "model": network_state(self.model) | {"numbers": numbers},
            "games": self._games.state_dict(),
            "league": self._self_play.state_dict(),
        }
        if env := self.model.get_vec_normalize_env():
            running = {k: getattr(env, k) for k in ("obs_rms", "ret_rms") if hasattr(env, k)}
            state["normalize"] = {
                k: [np.array(getattr(x, part)) for part in _STATISTICS] for k, x in running.items()
            }
            state["games"]["discounted_returns"] = env.returns
        return state

    def begin_round(self) -> None:
        """Seed it from the step, so that no generator needs saving."""
        model: Any = self.model
        seeds = sequence(self._config.seed, LEARNER_SEED, model.num_timesteps)
        if isinstance(model, FastMaskablePPO):
            model.rng = np.random.default_rng(seeds)
        if self._config.algorithm == "sb3" or not model.is_compiled:
            if not self._has_global_generators:
                self._generators.enter_context(kept_generators())
                self._has_global_generators = True
            set_random_seed(seed := int(seeds.generate_state(1)[0]), model.device.type == "cuda")
            model.action_space.seed(seed)

    def round_metrics(self) -> dict[str, float]:
        return self._counted.take_metrics()

    def end_training(self) -> None:
        if self._config.final_temperature < 1:
            for parameter in self.model.policy.action_net.parameters():  # type: ignore[union-attr]
                parameter.data /= self._config.final_temperature

    def model_files(self) -> dict[str, bytes]:
        files = {"model.zip": model_file(self.model, self._game)}
        normalizing = self.model.get_vec_normalize_env()
        return files | ({"vecnormalize.pkl": pickle.dumps(normalizing)} if normalizing else {})

    def close(self) -> None:
        self._generators.close()

    def _ppo_settings(self) -> Sb3Settings:
        config, network = self._config, self._config.network
        total = rounded_up(config.total_timesteps, config.rollout_size)
        share = 1 - self.imitation_steps / total if self.imitation_steps < total else 1

        def over_its_phase(line: Line) -> Any:
            """Drawn out backwards, so that it is at its start when imitation ends."""
            start = line(1 / share)
            return line.end if line.start == line.end else LinearSchedule(start, line.end, 1.0)

        arguments = {k: over_its_phase(x) if isinstance(x, Line) else x for k, x in config.ppo}
        arguments["policy_kwargs"] = {
            "net_arch": {"pi": list(network.actor), "vf": list(network.critic)},
            "activation_fn": ACTIVATIONS[network.activation],
            "facts": action_facts(self._game).tolist() if network.action_facts else [],
            "ortho_init": False,  # `draw_weights` does it
        }
        entropy, arguments["ent_coef"] = arguments["ent_coef"], config.ppo.ent_coef.start
        kind = ImitatingPPO if self.imitation_steps else FastMaskablePPO
        return Sb3Settings(
            kind, FactPolicy, arguments, {"ent_coef": entropy} if callable(entropy) else {}
        )

    def _env(self, settings: Sb3Settings) -> VecEnv:
        config, game = self._config, self._game
        # Their buffers then take a quarter of the memory. Only our own code reads those.
        as_bytes = config.algorithm == "ppo" or settings.algorithm in (DQN, QRDQN)
        dtype = np.dtype(
            np.int8
            if as_bytes and not (config.normalize and config.normalize.norm_obs)
            else np.float32
        )
        teacher = config.imitation and make_bot(config.imitation.bot, game)
        batch = SeatBatch(
            game,
            checked_num_envs(config.num_envs, game, dtype),
            [],  # `SelfPlay` seats the bots
            None,
            on_illegal="raise" if settings.takes_masks else "random",
            skip_forced=True,
            keep_moves=not isinstance(teacher, BuiltInBot | None),
        )
        self._games = GameVecEnv(batch, dtype)
        env: VecEnv
        env = self._counted = RunGames(self._games)
        usual = parameters_of(settings.algorithm).get("gamma")
        gamma = settings.arguments.get("gamma", usual.default if usual else 1.0)
        if config.shaping or config.cancel_luck:
            env = VecShaping(env, config.shaping, gamma=gamma, cancel_luck=config.cancel_luck)
        self._teaching = None
        if teacher and config.imitation and self.imitation_steps:
            env = self._teaching = Teaching(env, teacher, config.imitation, self.imitation_steps)
        return VecNormalize(env, gamma=gamma, **dict(config.normalize)) if config.normalize else env

    def _model(self, settings: Sb3Settings, env: VecEnv) -> Any:
        config = self._config
        is_own = config.algorithm == "sb3" and bool(settings.fingerprints)
        device = checked_device(config.device, may_use_gpu=is_own)
        seed = int(sequence(config.seed, LEARNER_SEED).generate_state(1)[0])
        with seeded_torch(seed):
            model = settings.algorithm(settings.policy, env, device=device, **settings.arguments)
        if config.algorithm == "ppo":
            draw_weights(model.policy.float(), seed)
        if isinstance(model, ImitatingPPO):
            model.teaching = self._teaching
        model.set_logger(Logger(None, []))
        return model

    def _load_model(self, state: dict[str, Any]) -> None:
        model = self.model
        refill = model.learning_starts if isinstance(model, OffPolicyAlgorithm) else None
        numbers = state["model"].get("numbers", {})
        vars(model).update({name: x for name, x in numbers.items() if name in vars(model)})
        load_network_state(model, state["model"])
        follow_policy(model)
        if refill is not None:  # the replay buffer is not saved
            vars(model)["learning_starts"] = model.num_timesteps + refill
        if self._teaching:
            self._teaching.steps_taken = model.num_timesteps
        for name, statistics in state.get("normalize", {}).items():
            running = getattr(model.get_vec_normalize_env(), name)
            vars(running).update(zip(_STATISTICS, (x[()] for x in statistics), strict=True))

    def _load_games(self, state: dict[str, Any]) -> None:
        model, seen = self.model, self._games.load_state_dict(state)
        model._last_obs = Normaliser.of(model)(seen)
        model._last_episode_starts = state["lengths"] == 0
        if normalizing := model.get_vec_normalize_env():
            model._last_original_obs = normalizing.old_obs = seen
            normalizing.returns = state["discounted_returns"].copy()


class _Scheduled(BaseCallback):
    """Before each update, sets those of the model's attributes that follow a schedule."""

    def __init__(self, schedules: dict[str, LinearSchedule]) -> None:
        super().__init__()
        self._schedules = schedules

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        remaining = 1 - self.model.num_timesteps / self.model._total_timesteps
        for name, schedule in self._schedules.items():
            setattr(self.model, name, schedule(remaining))
        if hasattr(self.model, "ent_coef"):
            self.logger.record("train/ent_coef", self.model.ent_coef)


def _rollout_size(model: Any) -> int:
    """Or 1, where it depends on the lengths of games."""
    if isinstance(model, OffPolicyAlgorithm):
        count, unit = model.train_freq  # type: ignore[misc]
        return count * model.n_envs if unit.value == "step" else 1  # type: ignore[union-attr]
    return model.n_steps * model.n_envs if hasattr(model, "n_steps") else 1


def _columns(config: Config) -> list[str]:
    labels = labels_in(config)
    met = [*(labels[name] for name in config.opponents), *[LATEST] * (PAST in config.opponents)]
    metrics = GAME_METRICS | (PPO_METRICS if config.algorithm == "ppo" else {})
    metrics |= IMITATION_METRICS if config.imitation else {}
    return list(dict.fromkeys(name.replace("OPPONENT", x) for name in metrics for x in met))
