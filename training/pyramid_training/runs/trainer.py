"""The training loop: a round of learning, and now and then an evaluation or a checkpoint."""

import math
import time
from collections.abc import Callable
from statistics import fmean
from typing import Any

import pyramid_envs as pe
from pyramid_envs.engine.inside import definition_of
from pyramid_envs.engine.streams import sequence
from pyramid_training.config.identity import identity
from pyramid_training.config.keys import Config
from pyramid_training.config.labels import labels_in
from pyramid_training.learners.callbacks import evaluation_metrics
from pyramid_training.learners.factory import make_learner
from pyramid_training.learners.hardware import cpu_settings
from pyramid_training.learners.protocol import EVALUATION_SEED
from pyramid_training.runs.best import BestPolicy
from pyramid_training.runs.display import Display
from pyramid_training.runs.folder import RunFolder
from pyramid_training.runs.history import History
from pyramid_training.runs.learning_curve import draw_learning_curve
from pyramid_training.runs.metrics import STEPS, columns, relabelled, shares_against
from pyramid_training.runs.watching import Callbacks, Logs, Watchers

_SECONDS_BETWEEN_PICTURES = 60


class Trainer:
    def __init__(
        self,
        config: Config,
        folder: RunFolder,
        display: Display,
        state: dict[str, Any] | None,
        callback: Callbacks,
        logger: Logs,
    ) -> None:
        self._config, self._folder, self._display = config, folder, display
        self._game, self._labels = config.load_game(), labels_in(config)
        self._ledger = ledger = folder.ledger(display.warn)
        self._best, self._saved_at = BestPolicy(folder.best_policy, ledger), -1
        with cpu_settings(config.threads):
            self._learner = learner = make_learner(config)
            self._total = config.total_timesteps + -config.total_timesteps % learner.steps_per_round
            logged = columns(learner.columns, [self._labels[x] for x in config.evaluation.against])
            self._history = History(folder, ledger, logged, display.forgiving)
            if state:
                self._restore(state)
            else:
                learner.begin()
            self._watchers = Watchers(callback, logger, learner.model)

    @property
    def steps(self) -> int:
        return self._learner.model.num_timesteps

    def run(self, should_stop: Callable[[], bool]) -> bool:
        """Train until the end, `should_stop` or a callback's word. Gives whether it has ended."""
        self._open()
        watchers = self._watchers
        with cpu_settings(self._config.threads), self._display.bar(self.steps, self._total):
            given = {"self": self._learner.model, "total_timesteps": self._total}
            watchers.on_training_start(given, {})
            if not self._best.mend(self._game, self._display.warn):
                self._evaluate()
            if not self._history.rows:
                self._log(self._evaluate())
            while self.steps < self._total and not (should_stop() or watchers.want_to_stop):
                self._round()
            self._save_checkpoint()
            self._draw()
            if self.steps == self._total:
                self._publish()
                self._sum_up()
                self._display.say(f"The trained policy is {self._folder.final_policy}")
            watchers.on_training_end()
        return self.steps == self._total

    def _publish(self) -> None:
        if model := self._learner.exported():
            self._ledger.write(self._folder.model, model)
        with self._ledger.replacing(self._folder.final_policy) as draft:
            self._learner.save_policy(draft)

    def _sum_up(self) -> None:
        for rival in (self._labels[name] for name in self._config.evaluation.against):
            first, last = (shares_against(rival, self._history.rows[i]) for i in (0, -1))
            if first and last:
                self._display.say(
                    f"Against {rival}: {first[0]:.1%} before training, {last[0]:.1%} after"
                )

    def _round(self) -> None:
        started = time.perf_counter()
        with self._watchers.recording() as recorded:
            learnt = self._learner.learn_round(self._total, self._watchers)
        speed = self._learner.steps_per_round / (time.perf_counter() - started)
        metrics = recorded | learnt | {"time/fps": speed}
        if self._is_due(self._config.evaluation.every) or self.steps == self._total:
            metrics |= self._evaluate()
        self._log(metrics)
        if self._is_due(self._config.checkpoint_every):
            self._save_checkpoint()

    def _restore(self, state: dict[str, Any]) -> None:
        self._learner.load_state_dict(state)
        names = [relabelled(name, self._labels) for name in state["history"]["columns"]]
        self._history.load_state_dict(state["history"] | {"columns": names})
        self._best.load_state_dict({"best_return": self._best_return_logged(state)} | state)
        self._saved_at = self.steps
        if self.steps > self._total:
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
        self._history.catch_up()
        last = self._history.rows[-1] if self._history.rows else {}
        self._clock_zero = time.perf_counter() - last.get("time/time_elapsed", 0)
        self._cpu_zero = time.process_time() - last.get("time/cpu_seconds", 0)
        self._drawn_at = time.perf_counter()
        if self.steps == self._total:
            self._display.say("This run is finished. To extend it, --set a larger total_timesteps.")
        else:
            self._display.say(
                f"Training {definition_of(self._game).title} from step {self.steps:,} "
                f"to {self._total:,} on {self._learner.model.device}, in {self._folder.path}"
            )

    def _evaluate(self) -> dict[str, float]:
        """Play the same seeds each time, apart from training's, and keep the best policy."""
        settings = self._config.evaluation
        if not settings.against:
            return {}
        seed = int(sequence(self._config.seed, EVALUATION_SEED).generate_state(1)[0])
        bot = self._learner.bot(seed, settings.deterministic)
        metrics: dict[str, float] = {}
        results = {}
        for name in settings.against:
            rival = pe.make_bot(name, self._game, seed, deterministic=settings.deterministic)
            result = pe.evaluate(bot, self._game, against=rival, games=settings.games, seed=seed)
            results[self._labels[name]] = result
            metrics |= evaluation_metrics(self._labels[name], result)
        self._display.show_win_rates(self.steps, {k: x.win_share for k, x in results.items()})
        self._best.offer(fmean(x.mean_return for x in results.values()), self._learner.save_policy)
        return metrics

    def _log(self, metrics: dict[str, float]) -> None:
        clocks = {
            STEPS: self.steps,
            "time/time_elapsed": time.perf_counter() - self._clock_zero,
            "time/cpu_seconds": time.process_time() - self._cpu_zero,
        }
        self._history.add(metrics | clocks)
        self._watchers.report(self._history.rows[-1] | {STEPS: self.steps}, self.steps)
        self._display.advance(self.steps, metrics.get("time/fps", 0))
        if time.perf_counter() - self._drawn_at > _SECONDS_BETWEEN_PICTURES:
            self._draw()

    def _save_checkpoint(self) -> None:
        if self._saved_at == self.steps:
            return
        self._learner.save_policy(self._folder.policy_at(self.steps))
        state = self._learner.state_dict() | {"history": self._history.state_dict()}
        state |= self._best.state_dict() | {"definition": identity(self._config)}
        self._folder.save_state(self.steps, state)
        self._saved_at = self.steps
        self._history.catch_up()

    def _draw(self) -> None:
        with self._display.forgiving(), self._ledger.replacing(self._folder.curve) as draft:
            draw_learning_curve(draft, self._history.rows, self._config, self._learner)
        self._drawn_at = time.perf_counter()

    def _is_due(self, interval: int) -> bool:
        """Whether the last round passed a multiple of `interval`."""
        return self.steps % interval < self._learner.steps_per_round
