"""A training run that lasts as long as a budget, with all its schedules spanning that."""

# ruff: noqa: SLF001  (stable-baselines3 has no public way to say how far a run has got)

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from pyramid_envs.search.tree import widest
from pyramid_training.compute.hardware import cpu_settings
from pyramid_training.config.keys import Config
from pyramid_training.experiments.benchmark.referee import Referee, Trial
from pyramid_training.experiments.benchmark.spending import Spending
from pyramid_training.experiments.sweeps.curves import TOLERANCE, Budget
from pyramid_training.runs.display import Display
from pyramid_training.runs.folder import RunFolder
from pyramid_training.runs.trainer import Stop, Trainer
from pyramid_training.sb3.live_model import frozen_bot
from pyramid_training.sb3.self_play import SelfPlay
from pyramid_training.td.algorithm import TD

_LATEST_END = 1 + 0.8 * TOLERANCE  # of the budget, up to which a round may still be finished


class BudgetedTrainer(Trainer):
    """The config's `total_timesteps` is out of reach. In the end it becomes the steps taken.

    The clock stands while the run logs, evaluates and saves.
    """

    def __init__(self, config: Config, folder: RunFolder, budget: Budget, trial: Trial) -> None:
        super().__init__(config, folder, Display(True), None, None, None)
        self._budget, self._trial, self._until_the_end = budget, trial, ExitStack()
        self._after_imitation = 1.0  # the share of the budget that was left then
        self._share, self._steps_at_share = 0.0, 0  # as last read

    @contextmanager
    def trained(self) -> Iterator[Referee]:
        """Train to the end of the budget, and keep the clock stopped there."""
        self._referee = Referee(self._trial, Spending(self._budget))
        self._spending, model = self._referee.spending, self.model
        vars(model)["_update_current_progress_remaining"] = lambda *_: self._follow_the_budget()
        optimizer: Any = getattr(model.policy, "optimizer", None)
        is_torchs = not (isinstance(model, TD) or getattr(model, "is_compiled", False))
        if self._budget.cpu_seconds and optimizer and is_torchs:  # one update can take long
            optimizer.register_step_post_hook(lambda *_: self._end_if_late())
        with cpu_settings(self._config.threads), self._until_the_end:
            if not self.run(should_stop=lambda: False):
                raise ValueError(
                    f"a callback stopped it at {self._spending.share:.0%} of its budget"
                )
            yield self._referee

    def _on_rollout_start(self) -> None:
        model = self.model
        if self.steps and self._referee.look(
            lambda: frozen_bot(model, self._game, self._trial.deterministic is not False),
            may_fall_short=False,
        ):
            self._end()
        super()._on_rollout_start()
        if isinstance(model, TD):
            self._shorten_the_round(model)
        self._follow_the_budget()

    def _on_step(self) -> bool:
        if not isinstance(self.model, TD):  # whose steps are told of once its round is played
            self._end_if_late()
            self._follow_the_budget()
        return True

    def _follow_the_budget(self) -> None:
        """Tell all that has a schedule. PPO's own begin where imitation ends."""
        spent = min(self._spending.share, 1.0)
        if self.steps <= self._learner.imitation_steps > 0:
            self._after_imitation = max(1 - spent, 1e-9)
        remaining = self.model._current_progress_remaining = (1 - spent) / self._after_imitation
        self.model._total_timesteps = self._total_for(1 - remaining)
        for callback in self._learner.callbacks:
            if isinstance(callback, SelfPlay):
                callback._total = self._total_for(spent)

    def _total_for(self, share: float) -> int:
        return round(self.steps / share) if share > 0 and self.steps else self._total

    def _shorten_the_round(self, model: TD) -> None:
        """TD plays a round in one call, so the last must be cut to fit beforehand."""
        share, settings = self._spending.share, self._config.td
        if self.steps:
            each = (share - self._share) / (self.steps - self._steps_at_share)
        else:
            each = self._budget.share(widest(self._game) * (1 + settings.simulations), 0)
        self._share, self._steps_at_share = share, self.steps
        fitting = round((1 - share) / max(each * model.n_envs, 1e-12))
        if (n_steps := min(max(fitting, 1), settings.n_steps)) != model.settings.n_steps:
            model.n_steps = n_steps

    def _end_if_late(self) -> None:
        """Within a round, if the next such stretch would take the run too far."""
        before, self._share = self._share, self._spending.share
        if self._share >= 1 - TOLERANCE and 2 * self._share - before > _LATEST_END:
            self._on_rollout_end()
            self._end()

    def _end(self) -> None:
        self._until_the_end.enter_context(self._spending.stopped())
        self._spending.poll()
        del vars(self.model)["_update_current_progress_remaining"]
        self._total = self.model._total_timesteps = self.steps
        self._config = self._config.model_copy(update={"total_timesteps": self.steps})
        self._ledger.write(self._folder.config, self._config.to_yaml())
        if self.steps > self._round_began:
            self._end_round()
        raise Stop

    def _before_the_first_round(self) -> None:
        with self._spending.stopped():
            super()._before_the_first_round()

    def _end_round(self) -> None:
        with self._spending.stopped():
            super()._end_round()

    def _cpu_seconds(self) -> float:
        return self._spending.cpu_seconds

    def _draw(self) -> None:
        if self.steps >= self._total:
            super()._draw()
