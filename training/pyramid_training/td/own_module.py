"""A user's torch module as a value network."""

import copy
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pyramid_envs.engine.game import Game
from pyramid_envs.io.checks import short_repr
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.evaluator import Evaluator, returns_by_view
from pyramid_envs.nn.registered import NETWORKS, RegisteredNetwork
from pyramid_envs.nn.value_network import Shapes, ValueNetwork
from pyramid_envs.parallel.installed import is_users_file
from pyramid_training.compute.generators import seeded_torch
from pyramid_training.compute.hooks import is_watched
from pyramid_training.config.keys import Td
from pyramid_training.td.policies import ObservationPolicy

_PREFIX = "module."  # of its tensors' names
_CPU_BATCH = 512  # rows: with more, a layer's results no longer fit the processor's cache
_ROWS_FOR_TWO_CALLERS = 128


def defined_class(name: str) -> type[nn.Module]:
    """The registered one, or else the user's own class of that name. Nothing is imported."""
    found, kinds = {}, [nn.Module]
    while kinds and name not in NETWORKS:
        kinds += (kind := kinds.pop(0)).__subclasses__()
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        if kind.__name__ == name and is_users_file(file or ""):
            found[kind.__module__] = kind  # the last that was defined
    return found.popitem()[1] if len(found) == 1 else NETWORKS[name]


def built(kind: type[nn.Module], game: Game, arguments: dict[str, Any], seed: int) -> nn.Module:
    try:
        with seeded_torch(seed):
            return kind(game, **copy.deepcopy(arguments))
    except Exception as error:
        call = ", ".join(["game", *(f"{key}={short_repr(x)}" for key, x in arguments.items())])
        raise ValueError(f"{kind.__name__}({call}) raised {error!r}") from error


class ModulePlayer:
    """Asks a module about observations, without learning."""

    def __init__(self, module: nn.Module, game: Game, device: torch.device | str = "cpu") -> None:
        self._module, self._game, self._device = module.eval(), game, device

    def shapes(self) -> Shapes:
        return {name: tuple(x.shape) for name, x in self._tensors().items()}

    def take(self, tensors: Mapping[str, Array]) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.tensor(tensors[name]))

    def logits(self, observations: Array) -> Array:
        seen = torch.as_tensor(observations, device=self._device)
        batches = torch.split(seen, _CPU_BATCH) if seen.is_cpu else [seen]
        with torch.no_grad():
            parts = [checked_logits(self._module, x.float(), self._game) for x in batches]
            logits = torch.cat(parts).cpu().numpy()
        if not np.isfinite(logits).all():
            raise ValueError(f"{type(self._module).__name__} gave logits that are NaN or infinite")
        return logits

    def _tensors(self) -> dict[str, Tensor]:
        return self._module.state_dict(prefix=_PREFIX)


def checked_logits(module: nn.Module, observations: Tensor, game: Game) -> Tensor:
    name, wanted = type(module).__name__, (len(observations), game.num_players)
    try:
        logits = module(observations)
    except Exception as error:
        given = f"observations of shape {tuple(observations.shape)}"
        raise ValueError(f"{name}.forward raised {error!r}, on {given}") from error
    if not isinstance(logits, Tensor) or logits.shape != wanted:
        found = f"shape {tuple(logits.shape)}" if isinstance(logits, Tensor) else short_repr(logits)
        raise ValueError(
            f"{name}.forward must give a tensor of logits with shape [row, seat] = {wanted}, "
            f"not {found}"
        )
    return logits.float()


def traces_of(module: nn.Module) -> list[Any]:
    """What a pass changes if it draws random numbers, sets an attribute or updates a buffer."""
    attributes = [{name: id(x) for name, x in vars(layer).items()} for layer in module.modules()]
    buffers = [x.tolist() for x in module.buffers() if not nn.parameter.is_lazy(x)]
    return [torch.get_rng_state().tolist(), attributes, buffers]


class ModulePolicy(ObservationPolicy):
    """`module` is the user's. With no class given, it is the one that the settings name."""

    def __init__(
        self,
        game: Game,
        settings: Td,
        rng: np.random.Generator,
        network: type[nn.Module] | None = None,
    ) -> None:
        super().__init__(game, settings, {})
        self._kind = network or NETWORKS[str(settings.network)]
        self.module = built(self._kind, game, settings.network_kwargs, int(rng.integers(2**63)))
        if not any(parameter.requires_grad for parameter in self.module.parameters()):
            raise ValueError(f"{self._kind.__name__} has no parameters to learn")
        player, blank = (
            ModulePlayer(self.module, game),
            np.zeros((2, game.observation_size), np.int8),
        )
        before = traces_of(self.module)
        player.logits(blank)  # a wrong shape is told before any work
        self._leaves_no_trace = traces_of(self.module) == before

    def forward(self, observation: Tensor) -> Tensor:
        return checked_logits(self.module, observation, self.game)

    def network(self, copy: bool = True) -> ValueNetwork:
        name = NETWORKS.name_of(self._kind) if self._unregistered else str(self.settings.network)
        arguments = self.settings.network_kwargs
        return RegisteredNetwork(self.game, self._arrays(copy), name, arguments, self._unregistered)

    def evaluators(self, count: int) -> list[Evaluator]:
        """These ask the module itself, on its own device."""
        logits = ModulePlayer(self.module, self.game, self.device).logits
        return [partial(returns_by_view, logits, self.weights["standing"].item())] * count

    def playing_threads(self, threads: int, games: int) -> int:
        """While the module values one thread's positions, another plays."""
        if self.device.type != "cpu":
            return max(threads, 2)
        return self.callers(threads, games) if self._leaves_no_trace else 1

    def callers(self, threads: int, rows: int) -> int:
        """How many threads should share these rows, if passes leave no trace of their order.

        Torch's own threads gain little on small layers, and more than two would wait for the GIL.
        """
        pays = self.device.type == "cpu" and threads % 2 == 0 and rows >= _ROWS_FOR_TWO_CALLERS
        return 2 if pays and not is_watched(self) else 1

    @property
    def _unregistered(self) -> type[nn.Module] | None:
        """The module's class, unless the settings' name stands for it."""
        name = str(self.settings.network)
        return None if name in NETWORKS and NETWORKS[name] is self._kind else self._kind

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"network": self._unregistered}
