"""The files of `TD.save` from releases 0.2 and 0.3, which were stable-baselines3's pickles."""

import base64
import io
import pickle
import warnings
import zipfile
from typing import Any

import numpy as np
import torch

from pyramid_training.compute.saving import as_arrays

_NUMPYS: dict[str, Any] = {
    "dtype": np.dtype,
    "_frombuffer": lambda content, kind, shape, _: np.frombuffer(content, kind).reshape(shape),
}
# All else that may be named. None of it is called: its arguments and its state are only noted.
_NOTED = {
    "pyramid_training.config.keys": ("Td", "Schedule"),
    "pyramid_envs.engine.game": ("Game",),
    "numpy.random._pickle": ("__generator_ctor", "__bit_generator_ctor"),
    "numpy.random._pcg64": ("PCG64",),
    "numpy.random.bit_generator": ("__pyx_unpickle_SeedSequence", "SeedSequence"),
    "stable_baselines3.common.utils": ("ConstantSchedule", "LinearSchedule"),
}


class _Refused(ValueError):
    """A pickle names something that is not allowed."""


class _Noted:
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name in _NOTED.get(module, ()):
            return type(name, (_Noted,), {})
        if module in ("numpy", "numpy._core.numeric") and name in _NUMPYS:
            return _NUMPYS[name]
        raise _Refused(f"it would run {module[:100]}.{name[:100]}")


def migrated(data: dict[str, Any], archive: zipfile.ZipFile) -> dict[str, Any]:
    """In the form that `TD.save` writes today."""

    def unpickled(key: str) -> Any:
        if not (isinstance(data[key], dict) and ":serialized:" in data[key]):
            return data[key]
        try:
            return _Unpickler(io.BytesIO(base64.b64decode(data[key][":serialized:"]))).load()
        except (pickle.UnpicklingError, EOFError, TypeError) as error:
            raise ValueError(f"its {key} is damaged ({error})") from None

    def tensors(name: str) -> Any:
        try:
            content = io.BytesIO(archive.read(name))
            return torch.load(content, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError):
            raise ValueError(f"its {name} holds more than tensors, or is damaged") from None

    settings, optimizer = _fields(unpickled("settings")), tensors("policy.optimizer.pth")
    try:
        rates = _rates(unpickled("learning_rate"))
    except _Refused:
        rates = [optimizer["param_groups"][0]["lr"]] * 2
        warnings.warn(
            "this model's learning_rate was a function, and no code in a file is run. It stays at "
            f"its last value, {rates[0]:g}, unless you give learning_rate= to load",
            stacklevel=4,
        )
    name, version, options = unpickled("game").arguments
    positions, layout = unpickled("games") if "games" in data else (None, None)  # 0.2 kept none
    return {
        "game": {"name": name, "version": version, "options": options},
        "settings": settings,
        "learning_rates": rates,
        "attributes": {k: x for k, x in data.items() if ":serialized:" not in str(x)[:300]},
        "games": {"positions": positions, "layout": layout, "dice": unpickled("dice")["state"]},
        "model": {
            "steps": data["num_timesteps"],
            "weights": as_arrays(tensors("policy.pth")),
            "adam": {str(i): as_arrays(moments) for i, moments in optimizer["state"].items()},
            "rng": unpickled("rng").arguments[0].state[0],
        },
        "optimizer": optimizer["param_groups"],
    }


def _fields(model: Any) -> Any:
    """Of one of pydantic's models."""
    if not isinstance(model, _Noted):
        return model
    return {name: _fields(value) for name, value in model.state["__dict__"].items()}


def _rates(schedule: Any) -> list[float] | None:
    """At even steps of the progress remaining; None for the schedule in the settings."""
    match type(schedule).__name__:
        case "ConstantSchedule":
            return [schedule.state["val"]] * 2
        case "LinearSchedule":
            start, end, fraction = (schedule.state[key] for key in ("start", "end", "end_fraction"))
            return np.interp(np.linspace(1, 0, 1025), [0, fraction], [start, end]).tolist()
    return None
