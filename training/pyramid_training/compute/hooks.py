"""Whether torch would run any code of the user's, which a compiled form would leave out.

Torch has no public way to list hooks. This is the one module that uses its private names.
"""
# ruff: noqa: SLF001

from operator import attrgetter

from torch import nn
from torch.nn.modules import module as every_module
from torch.optim import Optimizer
from torch.optim import optimizer as every_optimizer

_KINDS = "forward_hooks", "forward_pre_hooks", "backward_hooks", "backward_pre_hooks"
_hooks_of_layer = attrgetter(*(f"_{kind}" for kind in _KINDS))
_hooks_of_every_layer = attrgetter(*(f"_global_{kind}" for kind in _KINDS))


def is_watched(network: nn.Module) -> bool:
    """Whether a layer has a hook, or a method that was replaced on the object itself."""
    return any(_hooks_of_every_layer(every_module)) or any(
        any(_hooks_of_layer(layer)) or _has_replaced_methods(layer) for layer in network.modules()
    )


def is_step_watched(optimizer: Optimizer) -> bool:
    """The same for an optimiser, and for the gradients of its parameters."""
    parameters = (each for group in optimizer.param_groups for each in group["params"])
    return bool(
        every_optimizer._global_optimizer_pre_hooks
        or every_optimizer._global_optimizer_post_hooks
        or optimizer._optimizer_step_pre_hooks
        or optimizer._optimizer_step_post_hooks
        or _has_replaced_methods(optimizer)
        or any(each._backward_hooks or each._post_accumulate_grad_hooks for each in parameters)
    )


def _has_replaced_methods(thing: object) -> bool:
    return any(callable(x) and hasattr(type(thing), name) for name, x in vars(thing).items())
