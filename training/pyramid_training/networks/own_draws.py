"""Seeding a user's module without torch's global generator, which other threads draw on too."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode


class OwnDraws(TorchDispatchMode):
    """Within it, this thread's random operations get generators of their own.

    It slows every operation, so `has_drawn` tells whether it was needed.
    """

    def __init__(self, seed: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.has_drawn, self._seed = False, seed
        self._generators: dict[torch.device, torch.Generator] = {}

    def __torch_dispatch__(
        self, operation: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        keywords = keywords or {}
        if torch.Tag.nondeterministic_seeded in operation.tags and not keywords.get("generator"):
            if operation is torch.ops.aten.native_dropout.default:  # a GPU's takes no generator
                return self._dropout(*arguments)
            if form := _with_generator(operation):
                device = getattr(arguments[0], "device", keywords.get("device") or "cpu")
                return form(*arguments, **keywords | {"generator": self._generator(device)})
        return operation(*arguments, **keywords)

    def _generator(self, device: Any) -> torch.Generator:
        self.has_drawn, device = True, torch.device(device)
        if device not in self._generators:
            self._generators[device] = torch.Generator(device).manual_seed(self._seed)
        return self._generators[device]

    def _dropout(self, values: torch.Tensor, share: float, _: bool) -> tuple[torch.Tensor, ...]:
        kept = torch.empty_like(values).bernoulli_(
            1 - share, generator=self._generator(values.device)
        )
        return values * kept / (1 - share), kept.bool()


def _with_generator(operation: Any) -> Any:
    """The overload with the same arguments and a generator, if there is one."""

    def names(form: Any) -> set[str]:
        return {argument.name for argument in form._schema.arguments}  # noqa: SLF001

    family = operation.overloadpacket
    forms = [operation, *(getattr(family, name) for name in family.overloads())]
    return next((form for form in forms if names(form) == names(operation) | {"generator"}), None)
