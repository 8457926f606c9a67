"""The training loop: play a rollout, learn from it, and now and then evaluate and save."""

import math
import time
from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np

import pyramid_envs as pe
from pyramid_envs.bots.policy import Policy, PolicyBot
from pyramid_envs.bots.policy_file import save_policy
from pyramid_envs.engine.inside import definition_of
from pyramid_envs.engine.streams import sequence
from pyramid_training.config.keys import Config
from pyramid_training.learners.hardware import checked_device, cpu_settings
from pyramid_training.learners.imitation import Teacher
from pyramid_training.learners.league import League
from pyramid_training.learners.ppo import LeanPPO
from pyramid_training.learners.sb3_export import export_model
from pyramid_training.learners.vec_env import Endings, GameVecEnv
from pyramid_training.networks.actor_critic import get_weights, set_weights
from pyramid_training.runs.display import Display
from pyramid_training.runs.folder import RunFolder
from pyramid_training.runs.history import History
from pyramid_training.runs.learning_curve import draw_learning_curve
from pyramid_training.runs.metrics import STEPS, columns

_GAMES, _LEARNER, _EVALUATION = range(10, 13)  # the parts of a run's seed
_SECONDS_BETWEEN_PICTURES = 60


class Trainer:
    """Everything that decides the weights changes only in `_learn`, and is in `_parts`."""

    def __init__(
        self,
        config: Config,
        definition: dict[str, Any],
        folder: RunFolder,
        display: Display,
        state: dict[str, Any] | None = None,
    ) -> None:
        self._config, self._definition = config, definition
        self._folder, self._display = folder, display
        self._game = config.load_game()
        self._total = self._whole_rollouts(config.total_timesteps)
        self._imitation_steps = self._whole_rollouts(
            config.imitation.steps if config.imitation else 0
        )
        self._best_score = -math.inf
        with cpu_settings(config.threads):
            self._build()
            if state:
                self._restore(state)
            else:
                self._begin()

    @property
    def steps(self) -> int:
        return self._model.num_timesteps

    def run(self, should_stop: Callable[[], bool]) -> bool:
        """Train to the end, or until `should_stop`. Gives whether the end was reached."""
        self._open()
        with cpu_settings(self._config.threads), self._display.bar(self.steps, self._total):
            if not self._history.rows:
                self._log(self._evaluate())
            while self.steps < self._total and not should_stop():
                metrics = self._learn()
                if self._is_due(self._config.evaluation.every) or self.steps == self._total:
                    metrics |= self._evaluate()
                self._log(metrics)
                if self._is_due(self._config.checkpoint_every):
                    self._save_checkpoint()
            self._save_checkpoint()
            self._draw()
            if self.steps == self._total:
                self._export()
        return self.steps == self._total

    def _build(self) -> None:
        config = self._config
        env = GameVecEnv(
            self._game,
            config.num_envs,
            bots=[],  # the league seats them
            chances=np.empty(0),
            seed=sequence(config.seed, _GAMES),
            shaping=config.shaping,
            gamma=config.ppo.gamma,
            cancel_luck=config.cancel_luck,
        )
        seed, device = sequence(config.seed, _LEARNER), checked_device(config.device)
        self._model = LeanPPO(env, config.ppo, config.network, seed, device)
        self._teacher = Teacher(self._model, config.imitation) if config.imitation else None
        self._league = League(
            env._batch, config.opponents, config.self_play.pool_size, self._policy()
        )
        self._history = History(self._folder, columns(config))
        self._parts: dict[str, Any] = {
            "model": self._model,
            "games": env,
            "league": self._league,
            "history": self._history,
        }

    def _begin(self) -> None:
        if self._config.initial_policy:
            bot = pe.make_bot(self._config.initial_policy, self._game)
            assert isinstance(bot, PolicyBot)
            set_weights(self._model.policy, bot.policy.actor, bot.policy.critic)
            self._league.seat_latest(self._policy())
        self._model.games.reset()
        self._saved_at = -1

    def _restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts.items():
            part.load_state_dict(state[name])
        self._league.seat_latest(self._policy())
        self._best_score, self._saved_at = state["best_score"], self.steps
        if self.steps > self._total:
            raise ValueError(
                f"total_timesteps is {self._config.total_timesteps:,}, "
                f"but the run in {self._folder.path} has already taken {self.steps:,} steps"
            )

    def _open(self) -> None:
        self._folder.note_versions(self.steps)
        self._folder.checkpoints.mkdir(exist_ok=True)
        self._history.open()
        last = self._history.rows[-1] if self._history.rows else {}
        self._clock_zero = time.perf_counter() - last.get("time/time_elapsed", 0)
        self._cpu_zero = time.process_time() - last.get("time/cpu_seconds", 0)
        self._drawn_at = time.perf_counter()
        if self.steps == self._total:
            self._display.say("This run is finished. To extend it, --set a larger total_timesteps.")
        else:
            self._display.say(
                f"Training {definition_of(self._game).title} from step {self.steps:,} "
                f"to {self._total:,} on {self._model.device}, in {self._folder.path}"
            )

    def _learn(self) -> dict[str, float]:
        """One rollout and one update."""
        learner: Teacher | LeanPPO
        if self._teacher and self.steps < self._imitation_steps:
            learner, first, last = self._teacher, 0, self._imitation_steps
        else:
            learner, first, last = self._model, self._imitation_steps, self._total
        learner.set_progress((last - self.steps) / (last - first))

        started = time.perf_counter()
        endings = learner.collect()
        collected = time.perf_counter()
        learner.train()
        updated = time.perf_counter()

        returns = self._league.record(endings)
        self._league.seat_latest(self._policy())
        if self.steps >= self._imitation_steps and self._is_due(
            self._config.self_play.snapshot_every
        ):
            self._league.take_snapshot()

        metrics = dict(self._model.logger.name_to_value) | _game_metrics(endings)
        self._model.logger.dump()
        metrics |= {f"rollout/return/{name}": mean for name, mean in returns.items()}
        return metrics | {
            "rollout/pool_size": len(self._league.snapshots),
            "time/fps": self._config.rollout_size / (time.perf_counter() - started),
            "time/update_share": (updated - collected) / (updated - started),
        }

    def _evaluate(self) -> dict[str, float]:
        """Play the same seeds each time, apart from training's, and keep the best policy."""
        settings, policy = self._config.evaluation, self._policy()
        if not settings.against:
            return {}
        seed = int(sequence(self._config.seed, _EVALUATION).generate_state(1)[0])
        bot = PolicyBot(policy, self._game, seed, settings.deterministic)
        metrics, win_rates = {}, {}
        for name in settings.against:
            rival = pe.make_bot(name, self._game, seed, deterministic=settings.deterministic)
            result = pe.evaluate(bot, self._game, against=rival, games=settings.games, seed=seed)
            win_rates[name] = metrics[f"eval/{name}/win_rate"] = result.win_rate
            metrics[f"eval/{name}/low"], metrics[f"eval/{name}/high"] = result.interval
            metrics[f"eval/{name}/mean_return"] = result.mean_return
            metrics[f"eval/{name}/truncated"] = result.truncated
        self._display.show_win_rates(self.steps, win_rates)
        if (score := fmean(win_rates.values())) >= self._best_score:
            self._best_score = score
            save_policy(policy, self._folder.best_policy, self._config.policy_dtype)
        return metrics

    def _log(self, metrics: dict[str, float]) -> None:
        clocks = {
            STEPS: self.steps,
            "time/time_elapsed": time.perf_counter() - self._clock_zero,
            "time/cpu_seconds": time.process_time() - self._cpu_zero,
        }
        self._history.add(clocks | metrics)
        self._display.advance(self.steps, metrics.get("time/fps", 0))
        if time.perf_counter() - self._drawn_at > _SECONDS_BETWEEN_PICTURES:
            self._draw()

    def _save_checkpoint(self) -> None:
        if self._saved_at == self.steps:
            return
        save_policy(self._policy(), self._folder.policy_at(self.steps), self._config.policy_dtype)
        state = {name: part.state_dict() for name, part in self._parts.items()}
        state |= {"definition": self._definition, "best_score": self._best_score}
        self._folder.save_state(self.steps, state)
        self._saved_at = self.steps

    def _draw(self) -> None:
        draw_learning_curve(self._folder.curve, self._history.rows, self._config)
        self._drawn_at = time.perf_counter()

    def _export(self) -> None:
        export_model(self._model, self._config.network, self._folder.model)
        save_policy(self._policy(), self._folder.final_policy, self._config.policy_dtype)
        self._display.say(f"The trained policy is {self._folder.final_policy}")

    def _policy(self) -> Policy:
        actor, critic = get_weights(self._model.policy)
        return Policy(
            self._game, actor, critic, self._config.network.activation, self._config.shaping
        )

    def _is_due(self, interval: int) -> bool:
        """Whether the last rollout passed a multiple of `interval`."""
        return self.steps % interval < self._config.rollout_size

    def _whole_rollouts(self, steps: int) -> int:
        return steps + -steps % self._config.rollout_size


def _game_metrics(endings: Endings) -> dict[str, float]:
    if not len(endings.rows):
        return {"rollout/games": 0}
    return {
        "rollout/games": len(endings.rows),
        "rollout/ep_rew_mean": endings.returns.mean(),
        "rollout/ep_len_mean": endings.lengths.mean(),
        "rollout/truncated": endings.truncated.mean(),
    }
