"""Steps of value learning, and of a plain torch loop that does the same."""

from collections.abc import Callable

import numpy as np
import torch
from stable_baselines3.common.callbacks import CallbackList
from torch import Tensor, nn

import pyramid_envs as pe
from benchmarks.timing import Work
from pyramid_training import TD, load_config
from pyramid_training.compute.hardware import cpu_settings
from pyramid_training.config.keys import Config
from pyramid_training.runs.trainer import make_learner

GAMES, STEPS, MINIBATCH, WIDTHS = 256, 16, 256, (128, 64)
ROUNDS = 4


def shipped_td(game: pe.Game, threads: int = 1) -> Work:
    """`expert`'s config, from its weights: games and sparsity are then as in most of a run."""
    name = f"{game.name}_td_{game.num_players}p"
    return _rounds(load_config(name, {"initial_policy": "expert", "threads": threads}))


def dense_td(game: pe.Game) -> Work:
    shape = {"inputs": "observation", "standing": False, "net_arch": WIDTHS}
    td = shape | {"n_steps": STEPS, "batch_size": MINIBATCH}
    return _rounds(load_config({"game": game.name, "algorithm": "td", "num_envs": GAMES, "td": td}))


def _rounds(config: Config) -> Work:
    learner = make_learner(config)
    learner.start(None)
    model, callback = learner.model, CallbackList([])
    assert isinstance(model, TD)
    callback.init_callback(model)

    def one_round() -> None:
        model.collect(callback)
        model.train()

    return _several(one_round, learner.steps_per_round, config.threads)


def _several(one_round: Callable[[], object], steps: int, threads: int) -> Work:
    def some_rounds() -> int:
        with cpu_settings(threads):  # which takes milliseconds, and a run does it once
            for _ in range(ROUNDS):
                one_round()
        return ROUNDS * steps

    some_rounds()  # until the games are under way
    return some_rounds


def torch_td(game: pe.Game) -> Work:
    """TD(λ) at two seats, over `Positions`. It values only decisions, each by its children."""
    rng, rows, start = np.random.default_rng(0), np.arange(GAMES), pe.Positions([game.new_state()])
    games, high = start[np.zeros(GAMES, int)], pe.env(game, dtype=np.float32).state_space.high
    layers = nn.Linear(len(high), WIDTHS[0]), nn.Linear(*WIDTHS), nn.Linear(WIDTHS[1], 1)
    network = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2], nn.Flatten(0))
    optimiser = torch.optim.Adam(network.parameters(), 3e-3, fused=True)

    @torch.no_grad()
    def step() -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Each afterstate as its mover sees it, its value for seat 0, its sign, and its end."""
        games.sample_chance(rng)
        while games.is_over.any():  # a roll can end a game too
            games[games.is_over] = start
            games.sample_chance(rng)
        children = games.children()
        movers = games.current_player[children.parent]
        seen = torch.from_numpy(children.positions.observation(movers, np.float32) / high)
        paid = children.positions.returns()[np.arange(len(movers)), movers]
        values = np.where(children.positions.is_over, paid, network(seen).tanh().numpy())
        explores = (rng.random(GAMES) < 0.05)[children.parent]
        order = np.lexsort((-np.where(explores, rng.random(len(values)), values), children.parent))
        chosen = order[np.searchsorted(children.parent, rows)]
        games[:] = children.positions[chosen]
        signs = torch.from_numpy(1 - 2 * movers[chosen]).float()
        return (
            seen[chosen],
            signs * torch.from_numpy(values[chosen]).float(),
            signs,
            torch.from_numpy(games.is_over),
        )

    def one_round() -> None:
        seen, values, signs, ends = map(
            torch.stack, zip(*(step() for _ in range(STEPS)), strict=True)
        )
        targets = values.clone()
        for t in reversed(range(STEPS - 1)):
            targets[t] = values[t].where(ends[t], values[t + 1].lerp(targets[t + 1], 0.7))
        for t in rng.permutation(STEPS):  # a minibatch is one step of all the games
            optimiser.zero_grad()
            (network(seen[t]).tanh() - signs[t] * targets[t]).square().mean().backward()
            optimiser.step()

    return _several(one_round, GAMES * STEPS, 1)
