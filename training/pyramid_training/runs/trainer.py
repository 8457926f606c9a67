"""A run is `model.learn`. Between its rounds, this callback logs, evaluates and saves."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from pyramid_envs.engine.internals import definition_of
from pyramid_envs.engine.streams import sequence
from pyramid_envs.nn.policy_file import save_policy
from pyramid_training.compute.generators import EVALUATION_SEED
from pyramid_training.compute.hardware import cpu_settings
from pyramid_training.config.identity import identity
from pyramid_training.config.keys import Config
from pyramid_training.config.labels import labels_in
from pyramid_training.config.loading import callbacks_of
from pyramid_training.runs.best import BestPolicy
from pyramid_training.runs.display import Display
from pyramid_training.runs.folder import RunFolder
from pyramid_training.runs.history import History
from pyramid_training.runs.learner import Learner, TdLearner
from pyramid_training.runs.learning_curve import draw_learning_curve
from pyramid_training.runs.metrics import STEPS, columns, relabelled, shares_against
from pyramid_training.runs.sb3_learner import Sb3Learner
from pyramid_training.runs.users_callbacks import (
    Callbacks,
    LoggedNumbers,
    Logs,
    UsersCallbacks,
    as_logger,
)
from pyramid_training.sb3.evaluation import EvaluateAgainst
from pyramid_training.sb3.live_model import has_passed
from pyramid_training.sb3.policy_files import policy_of

_SECONDS_BETWEEN_PICTURES = 60


class Stop(Exception):
    """Leaves `learn` between two rounds. A callback's False would leave it within one."""


def make_learner(config: Config) -> Learner:
    return TdLearner(config) if config.algorithm == "td" else Sb3Learner(config)


class Trainer(BaseCallback):
    def __init__(
        self,
        config: Config,
        folder: RunFolder,
        display: Display,
        state: dict[str, Any] | None,
        callback: Callbacks,
        logger: Logs,
    ) -> None:
        super().__init__()
        self._config, self._folder, self._display = config, folder, display
        self._game, self._labels = config.load_game(), labels_in(config)
        self._ledger = ledger = folder.ledger(display.warn)
        self._best, self._saved_at = BestPolicy(folder.best_policy, ledger), -1
        self._users = UsersCallbacks(callback, [make() for make in callbacks_of(config)])
        self._logged, self._updating = LoggedNumbers(), 0.0  # the seconds of this round's updates
        with cpu_settings(config.threads):
            self._learner = learner = make_learner(config)
            learner.start(state)
        self.init_callback(learner.model)
        self.model.set_logger(as_logger(logger))
        self._total, self._evaluations = learner.total_steps, self._evaluators()
        logged = columns(learner.columns, [self._labels[x] for x in config.evaluation.against])
        self._history = History(folder, ledger, logged, display.warning_of_failure)
        if state:
            self._restore(state)

    @property
    def steps(self) -> int:
        return self.model.num_timesteps

    def run(self, should_stop: Callable[[], bool]) -> bool:
        """Train until the end, `should_stop` or a callback's word. Gives whether it has ended."""
        self._open()
        self._should_stop, self._round_began = should_stop, -1
        callbacks = [*self._learner.callbacks, self, self._users]
        with cpu_settings(self._config.threads), self._display.bar(self.steps, self._total):
            try:
                if (left := self._total - self.steps) > 0:
                    self._learner.begin_round()  # ARS draws before it calls any callback
                    self.model.learn(left, callbacks, None, reset_num_timesteps=False)  # type: ignore[arg-type]
                else:
                    self._before_the_first_round()
                    self._finish()
            except Stop:
                self._finish()
                self._users.on_training_end()
            finally:
                self._logged.take(self.logger)
                self._learner.close()
                self._history.close()
        return self.steps >= self._total

    def _on_rollout_start(self) -> None:
        if self._round_began < 0:
            self._before_the_first_round()
        elif has_passed(self._learner.steps_per_round, self._round_began, self.steps):
            self._end_round()
        else:
            self._updating += time.perf_counter() - self._played_at
            return
        if self._should_stop() or self._users.want_to_stop:
            raise Stop
        self._learner.begin_round()
        self._logged.listen(self.logger)
        self._round_began, self._began_at, self._updating = self.steps, time.perf_counter(), 0.0

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        self._played_at = time.perf_counter()

    def _on_training_end(self) -> None:
        if self.steps >= self._total:
            self._learner.end_training()
        self._end_round()
        self._finish()

    def _before_the_first_round(self) -> None:
        """Before the first round."""
        if not self._best.restore_if_lost(self._game, self._display.warn):
            for name in self._evaluate():  # it belongs to no row
                self.logger.name_to_value.pop(name), self.logger.name_to_excluded.pop(name)
        if not self._history.rows:
            self._log(self._evaluate())

    def _end_round(self) -> None:
        now = time.perf_counter()
        metrics = self._logged.take(self.logger) | self._learner.round_metrics()
        seconds = now - self._began_at
        metrics["time/fps"] = (self.steps - self._round_began) / seconds
        metrics["time/update_share"] = (self._updating + now - self._played_at) / seconds
        if self._is_due(self._config.evaluation.every) or self.steps >= self._total:
            metrics |= self._evaluate()
        self._log(metrics)
        if self._is_due(self._config.checkpoint_every):
            self._save_checkpoint()

    def _finish(self) -> None:
        self._save_checkpoint()
        self._history.write()
        self._draw()
        if self.steps >= self._total:
            for name, content in self._learner.model_files().items():
                self._ledger.write(self._folder.path / name, content)
            with self._ledger.replacing(self._folder.final_policy) as draft:
                self._save_policy(draft)
            self._sum_up()
            self._display.say(f"The trained policy is {self._folder.final_policy}")

    def _save_policy(self, path: Path) -> None:
        save_policy(policy_of(self.model, self._game), path, self._config.policy_dtype)

    def _sum_up(self) -> None:
        for rival in (self._labels[name] for name in self._config.evaluation.against):
            first, last = (shares_against(rival, self._history.rows[i]) for i in (0, -1))
            if first and last:
                self._display.say(
                    f"Against {rival}: {first[0]:.1%} before training, {last[0]:.1%} after"
                )

    def _restore(self, state: dict[str, Any]) -> None:
        names = [relabelled(name, self._labels) for name in state["history"]["columns"]]
        self._history.load_state_dict(state["history"] | {"columns": names})
        self._best.load_state_dict({"best_return": self._best_return_logged(state)} | state)
        self._saved_at = self.steps
        if self.steps > self._total != state.get("total_steps"):  # ARS may overshoot
            raise ValueError(
                f"total_timesteps is {self._config.total_timesteps:,}, "
                f"but the run in {self._folder.path} has already taken {self.steps:,} steps"
            )

    def _best_return_logged(self, state: dict[str, Any]) -> float:
        """Up to release 0.3, a checkpoint knew its best policy by its mean win rate."""
        rivals = [self._labels[name] for name in self._config.evaluation.against]

        def mean(row: dict[str, float], measure: str) -> float:
            return fmean([row.get(f"eval/{x}/{measure}", math.nan) for x in rivals] or [math.nan])

        best = (
            x for x in self._history.rows[::-1] if mean(x, "win_rate") == state.get("best_score")
        )
        return next((mean(row, "mean_return") for row in best), -math.inf)

    def _open(self) -> None:
        self._folder.checkpoints.mkdir(exist_ok=True)
        last = self._history.rows[-1] if self._history.rows else {}
        self._clock_zero = time.perf_counter() - last.get("time/time_elapsed", 0)
        self._cpu_zero = time.process_time() - last.get("time/cpu_seconds", 0)
        self._drawn_at = time.perf_counter()
        if self.steps >= self._total:
            self._display.say("This run is finished. To extend it, --set a larger total_timesteps.")
        else:
            self._display.say(
                f"Training {definition_of(self._game).title} from step {self.steps:,} "
                f"to {self._total:,} on {self.model.device}, in {self._folder.path}"
            )

    def _evaluators(self) -> list[EvaluateAgainst]:
        """They play the same seeds each time, apart from training's."""
        settings, evaluators = self._config.evaluation, []
        seed = int(sequence(self._config.seed, EVALUATION_SEED).generate_state(1)[0])
        given = settings.model_dump(exclude={"against"})
        for name in settings.against:
            evaluators.append(EvaluateAgainst(name, **given, seed=seed, label=self._labels[name]))
            evaluators[-1].init_callback(self.model)
        return evaluators

    def _evaluate(self) -> dict[str, float]:
        """And keep the best policy."""
        results = {str(each.label): each.evaluate() for each in self._evaluations}
        if results:
            self._display.show_win_rates(self.steps, {k: x.win_share for k, x in results.items()})
            self._best.offer(fmean(x.mean_return for x in results.values()), self._save_policy)
        theirs = tuple(f"eval/{label}/" for label in results)
        return {k: x for k, x in self.logger.name_to_value.items() if k.startswith(theirs)}

    def _log(self, metrics: dict[str, float]) -> None:
        clocks = {
            STEPS: self.steps,
            "time/time_elapsed": time.perf_counter() - self._clock_zero,
            "time/cpu_seconds": self._cpu_seconds(),
        }
        self._history.add(metrics | clocks)
        for name, value in (self._history.rows[-1] | {STEPS: self.steps}).items():
            self.logger.record(name, value, self.logger.name_to_excluded.get(name))
        self.logger.dump(self.steps)
        self._display.advance(self.steps, metrics.get("time/fps", 0))
        if time.perf_counter() - self._drawn_at > _SECONDS_BETWEEN_PICTURES:
            self._draw()

    def _cpu_seconds(self) -> float:
        return time.process_time() - self._cpu_zero

    def _save_checkpoint(self) -> None:
        if self._saved_at == self.steps:
            return
        self._save_policy(self._folder.policy_at(self.steps))
        state = self._learner.state_dict() | {"history": self._history.state_dict()}
        state |= self._best.state_dict() | {"definition": identity(self._config)}
        state["total_steps"] = self._total
        self._folder.save_state(self.steps, state)
        self._saved_at = self.steps
        self._history.write()

    def _draw(self) -> None:
        with (
            self._display.warning_of_failure(),
            self._ledger.replacing(self._folder.curve) as draft,
        ):
            draw_learning_curve(draft, self._history.rows, self._config, self._learner)
        self._drawn_at = time.perf_counter()

    def _is_due(self, interval: int) -> bool:
        """Whether the last round passed a multiple of `interval`."""
        return has_passed(interval, self._round_began, self.steps)
