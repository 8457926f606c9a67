"""Fair evaluation, as a callback for any stable-baselines3 algorithm."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from stable_baselines3.common.callbacks import BaseCallback

from pyramid_envs.bots.base import plays_likeliest
from pyramid_envs.bots.factory import BotSpec, make_bot, name_of
from pyramid_envs.evaluation.matches.evaluate import evaluate
from pyramid_envs.evaluation.matches.match import fixed_seed
from pyramid_envs.evaluation.matches.results import Evaluation
from pyramid_envs.io.checks import whole_number
from pyramid_training.config.labels import labels_of
from pyramid_training.sb3.live_model import check_that_it_can_play, frozen_bot, game_of, has_passed

_RIVALS = WeakKeyDictionary[object, list[str]]()  # of each model, so that their labels differ


class EvaluateAgainst(BaseCallback):
    """A callback that plays the model against a bot at regular intervals, and logs the result.

    It runs `pyramid_envs.evaluate` on the same seeds each time, and never disturbs training.

    Args:
        against: The opponent: anything that `make_bot` takes.
        every: The number of steps between evaluations. There is also one at the end.
        games: How many games each evaluation plays.
        seed: Fixes those games.
        deterministic: Whether policies play their likeliest action. If False, they sample one.
            By default they sample only in a game with secrets.
        label: The `NAME` in the metrics `eval/NAME/...`. By default, the opponent's name.

    Attributes:
        results (dict[int, Evaluation]): The result of each evaluation, by its step.

    Examples:
        >>> model = model.learn(100_000, callback=EvaluateAgainst("heuristic", every=50_000))
    """

    def __init__(
        self,
        against: BotSpec = "heuristic",
        every: int = 50_000,
        games: int = 400,
        *,
        seed: int | None = 0,
        deterministic: bool | None = None,
        label: str | None = None,
    ) -> None:
        super().__init__()
        self.every, self.label = whole_number("every", every, 1), label
        self._against, self._games = against, whole_number("games", games, 1)
        self._seed, self._deterministic = fixed_seed(seed), deterministic
        self.results: dict[int, Evaluation] = {}

    def evaluate(self) -> Evaluation:
        """Play now, and give the metrics to the model's logger."""
        game, match = game_of(self), (self._against, self._games, self._seed)
        bot = frozen_bot(self.model, game, plays_likeliest(self._deterministic, game))
        result = evaluate(bot, game, *match, deterministic=self._deterministic)
        self.results[self.model.num_timesteps] = result = _named(result, name_of(self.model))
        for name, value in _metrics(str(self.label), result).items():
            self.logger.record(name, value)
        return result

    def _init_callback(self) -> None:
        rivals = _RIVALS.setdefault(self.model, [])
        rivals.append(name_of(self._against))
        self.label = self.label or labels_of(rivals)[rivals[-1]]

    def _on_training_start(self) -> None:
        make_bot(self._against, game_of(self))  # a mistake is found now, and not hours in
        self._steps_before, self._is_first_step = self.num_timesteps, True

    def _on_step(self) -> bool:
        is_due = has_passed(self.every, self._steps_before, self.num_timesteps)
        if is_due or self._is_first_step:
            check_that_it_can_play(self, game_of(self))
        if is_due:
            self._report()
        self._steps_before, self._is_first_step = self.num_timesteps, False
        return True

    def _on_training_end(self) -> None:
        self._report()

    def _report(self) -> None:
        self.evaluate()
        self.logger.record("time/total_timesteps", self.model.num_timesteps, exclude="tensorboard")
        self.logger.dump(self.model.num_timesteps)


def _named(result: Evaluation, player: str) -> Evaluation:
    """After the model, and not the copy that played."""
    by_seat = (
        replace(row, players=(*row.players[: row.seat], player, *row.players[row.seat + 1 :]))
        for row in result.by_seat
    )
    return replace(result, player=player, by_seat=tuple(by_seat))


def _metrics(rival: str, result: Evaluation) -> dict[str, float]:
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
