"""A user's stable-baselines3 callbacks and logger, as a run calls them."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, TypeAlias

from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import KVWriter, Logger

from pyramid_envs.io.checks import short_repr

Callback: TypeAlias = BaseCallback | Callable[[dict[str, Any], dict[str, Any]], bool]
Callbacks: TypeAlias = Callback | Sequence[Callback] | None
Logs: TypeAlias = Logger | KVWriter | None


class UsersCallbacks(CallbackList):
    """A request to stop ends the callbacks' steps, and the run once its round is whole."""

    def __init__(self, callbacks: Callbacks, from_config: Sequence[BaseCallback]) -> None:
        listed = callbacks if isinstance(callbacks, list | tuple) else [callbacks]
        super().__init__([*from_config, *(_as_callback(x) for x in listed if x is not None)])
        self.want_to_stop = False

    def _on_step(self) -> bool:
        self.want_to_stop = self.want_to_stop or not super()._on_step()
        return True


class LoggedNumbers(KVWriter):
    """All numbers that a model's logger is given, even those that a callback dumps at once."""

    def __init__(self) -> None:
        self._numbers: dict[str, float] = {}
        self._writers: list[KVWriter] = []

    def listen(self, logger: Logger) -> None:
        self._numbers, self._writers = {}, logger.output_formats
        self._writers.append(self)

    def write(self, key_values: dict[str, Any], key_excluded: object, step: int = 0) -> None:
        self._numbers |= {key: float(x) for key, x in key_values.items() if isinstance(x, Real)}

    def take(self, logger: Logger) -> dict[str, float]:
        """Those since `listen`, which ends here."""
        if self in self._writers:
            self._writers.remove(self)
        self.write(logger.name_to_value, {})
        return self._numbers


def _as_callback(callback: object) -> BaseCallback:
    if isinstance(callback, BaseCallback):
        return callback
    if callable(callback) and not isinstance(callback, type):
        return ConvertCallback(callback)
    raise ValueError(
        "callback must be an instance of stable-baselines3's BaseCallback, a function of "
        f"(locals, globals), or a list of these, not {short_repr(callback)}"
    )


def as_logger(logger: object) -> Logger:
    if isinstance(logger, Logger):
        return logger
    if isinstance(logger, KVWriter | None):
        return Logger(None, [] if logger is None else [logger])
    raise ValueError(
        f"logger must be stable-baselines3's Logger or KVWriter, not {short_repr(logger)}"
    )
