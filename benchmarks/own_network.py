"""TD with a torch network of your own, beside that network's bare passes and on two threads."""

import os
import runpy
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

import pyramid_envs as pe
from benchmarks.timing import CPU_TIME, Work, compare, on_cores, show, start_command
from pyramid_training import TD
from pyramid_training.compute.hardware import cpu_settings

EXAMPLE = Path(__file__).parents[1] / "examples" / "conv_value.py"
GAME, GAMES, STEPS, MINIBATCH = "freeze_tag", 256, 16, 256  # as in the example's config
ROUNDS = 4


class PlainMlp(nn.Sequential):
    def __init__(self, game: pe.Game) -> None:
        hidden = nn.Linear(game.observation_size, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU()
        super().__init__(*hidden, nn.Linear(64, game.num_players))


def new_model(network: Any, threads: int = 1) -> TD:
    """Its games are under way."""
    settings: Any = {"inputs": "observation", "standing": False}
    settings |= {"n_steps": STEPS, "batch_size": MINIBATCH}
    model = TD(network, GAME, num_envs=GAMES, seed=0, device="cpu", threads=threads, **settings)
    return model.learn(4 * GAMES * STEPS)


def learning(model: TD) -> Work:
    def some_rounds() -> int:
        return model.learn(ROUNDS * GAMES * STEPS, log_interval=0).num_timesteps

    return some_rounds


def bare_passes(model: TD) -> Work:
    """The batches that TD gives its module, and nothing else: no game, loss or optimiser."""
    module = model.policy.get_submodule("module")
    sizes, kept = list[tuple[int, bool]](), list[Tensor]()

    def note(_: nn.Module, given: tuple[Tensor]) -> None:
        sizes.append((len(given[0]), torch.is_grad_enabled()))
        kept[:] = [max([*kept, given[0]], key=len)]

    with module.register_forward_pre_hook(note):
        steps = learning(model)()
    [inputs] = kept  # one batch, which stays in the cache

    def passes() -> float:
        with cpu_settings(1):
            for rows, learns in sizes:
                with torch.set_grad_enabled(learns):
                    logits = module(inputs[:rows])
                if learns:
                    module.zero_grad()
                    logits.backward(logits.detach())
        return steps

    return passes


def main() -> None:
    start_command("own_network", __doc__)
    own = {"your MLP": PlainMlp, "your CNN": runpy.run_path(str(EXAMPLE))["ConvValue"]}
    for name, network in own.items():
        model = new_model(network)
        show(f"Steps with {name}, its passes", compare(learning(model), bare_passes(model), 7))
    if CPU_TIME not in os.environ:
        with on_cores(2):
            for name, network in (own | {"our MLP": "MlpPolicy"}).items():
                two, one = (learning(new_model(network, threads)) for threads in (2, 1))
                show(f"Two threads with {name}, one", compare(two, one, 7, seconds=0.3))


if __name__ == "__main__":
    main()
