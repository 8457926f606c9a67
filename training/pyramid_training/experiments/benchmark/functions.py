"""A learner that is a Python function, `learn(game, seed)`, which yields its bot as it goes."""

import ctypes
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import fingerprints_of
from pyramid_envs.engine.meter import METER
from pyramid_envs.io.checks import short_repr
from pyramid_envs.user_code.fingerprints import Fingerprints, fingerprint
from pyramid_training.experiments.benchmark.referee import Referee, Trial
from pyramid_training.experiments.benchmark.spending import Spending
from pyramid_training.experiments.sweeps.curves import Budget, Curve, Track

Learn: TypeAlias = Callable[[Game, int], Iterator[Any]]

MOST_IDLE_YIELDS = 100_000  # in a row, without a step
PATIENCE = 10.0  # seconds, for a learner that has spent twice its budget


class _Overrun(BaseException):
    """Raised inside a learner, whose own `except Exception` must not catch it."""


@dataclass(frozen=True)
class FunctionEntrant:
    """The function at one task."""

    learn: Learn
    game: Game
    recipe: str
    threads = 1

    @property
    def fingerprints(self) -> Fingerprints:
        return fingerprints_of(self.game)

    def run(self, seed: int, budget: Budget, folder: Path, track: Track) -> list[Curve]:
        if torch := sys.modules.get("torch"):  # whose first optimiser imports for some seconds
            torch.optim.SGD([torch.zeros(1)])
        with METER.turned(True):
            referee = Referee(Trial(self.game), Spending(budget))
            with _stopping_an_overrun(referee.spending), closing(self._bots(seed)) as bots:
                bot = _followed(bots, referee)
                fields = {"seed": seed, "recipe": self.recipe, "fingerprints": self.fingerprints}
                return referee.curves(bot, track, **fields)

    def _bots(self, seed: int) -> Generator[Any, float | None, None]:
        bots = self.learn(self.game, seed)
        if not isinstance(bots, Generator):
            raise ValueError(f"learn(game, seed) must yield bots, but it gave {short_repr(bots)}")
        return bots


def fingerprint_of(learn: Learn) -> str | None:
    """Of its code, its arguments and the globals that it reads."""
    return fingerprint(learn, getattr(_unwrapped(learn), "__module__", ""))


def name_of(learn: Learn) -> str:
    return getattr(_unwrapped(learn), "__name__", type(learn).__name__)


def _unwrapped(learn: Learn) -> Any:
    return learn.func if isinstance(learn, partial) else learn


def _followed(bots: Generator[Any, float | None, None], referee: Referee) -> Any:
    """Gives its last bot. Each `yield` is answered with the share of the budget that remains."""
    bot, remaining, steps, idle = None, None, 0, 0
    while True:
        try:
            bot = bots.send(remaining)
        except StopIteration:
            if remaining is None:
                raise ValueError("learn(game, seed) ended before it yielded a bot") from None
            return bot
        if referee.look(lambda: bot):  # noqa: B023
            return bot
        spending = referee.spending
        remaining, idle = max(1 - spending.share, 0.0), (idle + 1) * (spending.steps == steps)
        steps = spending.steps
        if idle >= MOST_IDLE_YIELDS and not spending.budget.cpu_seconds:
            raise ValueError(
                f"learn(game, seed) yielded {idle:,} times without a step, so it would never end. "
                "Steps are counted in this package's envs, Positions and State"
            )


@contextmanager
def _stopping_an_overrun(spending: Spending) -> Iterator[None]:
    """A thread watches for a learner that is far past its budget, and does not yield."""
    learner, done = ctypes.c_ulong(threading.get_ident()), threading.Event()

    def watch() -> None:
        was_over = False
        while not done.wait(PATIENCE / 2):
            is_over = spending.budget.share(spending.steps, spending.cpu_seconds) > 2
            if was_over and not spending.is_stopped:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(learner, ctypes.py_object(_Overrun))
                return
            was_over = is_over and not spending.is_stopped

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except _Overrun:
        cause = "learn(game, seed) spent over twice its budget, and was stopped: yield more often"
        raise ValueError(cause) from None
    finally:
        done.set()
