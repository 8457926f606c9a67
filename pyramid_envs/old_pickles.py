"""Modules that have moved since users pickled their classes, as stable-baselines3's `save` does.

Each old name stands in `sys.modules`, and imports the new module once pickle asks it for a class.
"""

import importlib
import sys
from types import ModuleType
from typing import Any

_MOVED = {
    "pyramid_envs.core.game": "pyramid_envs.engine.game",  # release 0.1
    "pyramid_envs.core.state": "pyramid_envs.engine.state",
    "pyramid_envs.arena.results": "pyramid_envs.evaluation.matches.results",  # up to 0.3
    "pyramid_training.networks.actor_critic": "pyramid_training.sb3.old_policy",
}


class _Moved(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # asked of every module, by tools that look through them all
            raise AttributeError(name)
        return getattr(importlib.import_module(_MOVED[self.__name__]), name)


sys.modules.update({name: _Moved(name) for name in _MOVED})
