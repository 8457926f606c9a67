"""A user's stable-baselines3 callbacks and logger, as a run calls them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any, TypeAlias

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import KVWriter, Logger

from pyramid_envs.support.checks import shown

Callback: TypeAlias = BaseCallback | Callable[[dict[str, Any], dict[str, Any]], bool]
Callbacks: TypeAlias = Callback | Sequence[Callback] | None
Logs: TypeAlias = Logger | KVWriter | None


class Watchers(CallbackList):
    """A request to stop ends the callbacks' steps, and the run once its round is whole.

    The model's logger may be the user's from the start, or a callback may set or add to it.
    """

    def __init__(self, callbacks: Callbacks, logger: Logs, model: BaseAlgorithm) -> None:
        listed = callbacks if isinstance(callbacks, list | tuple) else [callbacks]
        super().__init__([_as_callback(each) for each in listed if each is not None])
        self.want_to_stop = False
        model.set_logger(_as_logger(logger))
        self.init_callback(model)

    @contextmanager
    def recording(self) -> Iterator[dict[str, float]]:
        """Yields a dict that gains the numbers given to the model's logger, dumped or not."""
        dumps, writers = _Dumps(), self.logger.output_formats
        writers.append(dumps)
        try:
            yield dumps.numbers
        finally:
            writers.remove(dumps)
        dumps.write(self.logger.name_to_value, {})

    def report(self, row: Mapping[str, float], steps: int) -> None:
        """Give the logger's writers a row of metrics, with whatever else has been recorded."""
        logger = self.logger
        for name, value in row.items():
            logger.record(name, value, logger.name_to_excluded.get(name))
        logger.dump(steps)

    def _on_step(self) -> bool:
        self.want_to_stop = self.want_to_stop or not super()._on_step()
        return True


class _Dumps(KVWriter):
    def __init__(self) -> None:
        self.numbers: dict[str, float] = {}

    def write(self, key_values: dict[str, Any], key_excluded: object, step: int = 0) -> None:
        self.numbers |= {key: float(x) for key, x in key_values.items() if isinstance(x, Real)}


def _as_callback(callback: object) -> BaseCallback:
    if isinstance(callback, BaseCallback):
        return callback
    if callable(callback) and not isinstance(callback, type):
        return ConvertCallback(callback)
    raise ValueError(
        "callback must be an instance of stable-baselines3's BaseCallback, a function of "
        f"(locals, globals), or a list of these, not {shown(callback)}"
    )


def _as_logger(logger: object) -> Logger:
    if isinstance(logger, Logger):
        return logger
    if isinstance(logger, KVWriter | None):
        return Logger(None, [] if logger is None else [logger])
    raise ValueError(
        f"logger must be an instance of stable-baselines3's Logger or KVWriter, not {shown(logger)}"
    )
