"""The policy of the models that callbacks saved in runs of releases 0.2 and 0.3."""

from typing import Any

import torch

from pyramid_training.fact_policy import FactPolicy


class ActorCritic(FactPolicy):
    """Their weights lay by column. Fused Adam needs the moments to lie as the weights now do."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.optimizer.register_load_state_dict_post_hook(_by_row)


def _by_row(optimizer: torch.optim.Optimizer) -> None:
    for state in optimizer.state.values():
        state.update({name: moment.contiguous() for name, moment in state.items()})
