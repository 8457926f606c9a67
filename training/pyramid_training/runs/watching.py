"""A user's stable-baselines3 callbacks, as a run calls them."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, TypeAlias

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import KVWriter, Logger

from pyramid_envs.support.checks import shown

Callback: TypeAlias = BaseCallback | Callable[[dict[str, Any], dict[str, Any]], bool]
Callbacks: TypeAlias = Callback | Sequence[Callback] | None


class Watchers(CallbackList):
    """A request to stop ends the callbacks' steps, and the run once its round is whole."""

    def __init__(self, callbacks: Callbacks, model: BaseAlgorithm) -> None:
        listed = callbacks if isinstance(callbacks, list | tuple) else [callbacks]
        super().__init__([_as_callback(each) for each in listed if each is not None])
        self.want_to_stop = False
        self._dumps = _Dumps()
        model.set_logger(Logger(None, [self._dumps]))
        self.init_callback(model)

    def recorded(self) -> dict[str, float]:
        """The numbers given to the model's logger since the last call."""
        self.logger.dump()
        numbers, self._dumps.numbers = self._dumps.numbers, {}
        return numbers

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
