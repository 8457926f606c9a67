"""Following one run through its budget: when it is scored, when it ends, and what it earned."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from typing import Any, NamedTuple

from pyramid_envs.bots.factory import BotSpec
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.meter import METER, Count
from pyramid_envs.evaluation.benchmark.tasks import task_for
from pyramid_envs.evaluation.matches.evaluate import evaluate
from pyramid_training.experiments.benchmark import scores
from pyramid_training.experiments.benchmark.spending import Spending
from pyramid_training.experiments.sweeps.curves import TOLERANCE, Curve, Track, widest_track

RIVALS = "random", "heuristic"  # in a game that has no score
NEEDED_FOR: dict[Count, Track] = {
    Count.BRANCHING: "with-model",
    Count.BOTS: "open",
    Count.CRAFTED_INPUTS: "open",
    Count.STANDINGS: "open",
}


@dataclass(frozen=True)
class Trial:
    """Where a run is measured. The last two are for a game that has no score."""

    game: Game
    games: int = 400
    deterministic: bool | None = None


class _Point(NamedTuple):
    steps: int
    cpu_seconds: float
    measured: dict[str | None, dict[str, Any]]  # by `Curve.against`: a value, and its fields


class Referee:
    def __init__(self, trial: Trial, spending: Spending) -> None:
        self.spending, self._trial, self._task = spending, trial, task_for(trial.game)
        self._marks, self._points = list(scores.ON_THE_WAY), list[_Point]()
        self._share = self._last_stride = 0.0
        self.stride = 0.0  # the share of the budget that is likely to go before the next `look`

    def look(self, player: Callable[[], BotSpec], may_fall_short: bool = True) -> bool:
        """After an update, score the player if that is due. Gives whether the run should end.

        It ends at the look that is nearest to its budget. With `may_fall_short`, it rather ends
        well short of that than goes well past it.
        """
        share = self.spending.share
        last, self._share = share - self._share, share
        self.stride, self._last_stride = min(last, self._last_stride), last  # one may be a stall
        if share + self.stride / 2 >= 1 and share >= 1 - TOLERANCE:
            return True
        if may_fall_short and share + self.stride > 1 + TOLERANCE:
            return True
        if self._marks and share >= self._marks[0]:
            self._marks = [mark for mark in self._marks if mark > share]
            self._score(player, scores.SHARE_OF_GAMES)
        return False

    def curves(self, player: BotSpec, track: Track, **fields: Any) -> list[Curve]:
        """Score the last player. What the run was seen to use may move it to a wider track."""
        self._score(lambda: player, 1)
        used = {*self.spending.uses, *(() if track == "open" else self._used_in_play(player))}
        steps, cpu_seconds, measured = zip(*self._points, strict=True)
        game = self._task.game if self._task else self._trial.game
        return [
            Curve(
                method="",
                track=widest_track([track, *(NEEDED_FOR[use] for use in used)]),
                used=sorted(use.name.lower().replace("_", " ") for use in used),
                package_version=metadata.version("pyramid-envs"),
                budget=self.spending.budget,
                game=game.name,
                version=game.version,
                options=game.options,
                against=against,
                steps=list(steps),
                decisions=list(steps),
                cpu_seconds=[round(seconds, 3) for seconds in cpu_seconds],
                values=[each[against]["value"] for each in measured],
                **{key: x for key, x in last.items() if key != "value"},
                **fields,
            )
            for against, last in measured[-1].items()
        ]

    def _used_in_play(self, player: BotSpec) -> list[Count]:
        """In a few games against `random`. A step beyond their own decisions was a look ahead."""
        game = self._task.game if self._task else self._trial.game
        with METER.turned(True):
            before = METER.read()
            played = evaluate(player, game, "random", game.num_players)
            counts = [now - then for now, then in zip(METER.read(), before, strict=True)]
        counts[Count.BRANCHING] += counts[Count.STEPS] > round(played.games * played.mean_length)
        return [use for use in NEEDED_FOR if counts[use]]

    def _score(self, player: Callable[[], BotSpec], share_of_games: float) -> None:
        with self.spending.stopped():
            self.spending.poll()
            spent, bot = (self.spending.steps, self.spending.cpu_seconds), player()
            self._points.append(_Point(*spent, self._measured(bot, share_of_games)))

    def _measured(self, bot: BotSpec, share_of_games: float) -> dict[str | None, dict[str, Any]]:
        if self._task:
            return {None: scores.measured(bot, self._task, share_of_games)}
        game, games = self._trial.game, math.ceil(share_of_games * self._trial.games)
        likeliest = self._trial.deterministic
        likeliest = not game.has_secrets if likeliest is None else likeliest
        results = (evaluate(bot, game, rival, games, deterministic=likeliest) for rival in RIVALS)
        return {
            x.against: {
                "value": x.win_share,
                "interval": x.share_interval,
                "deterministic": likeliest,
            }
            for x in results
        }
