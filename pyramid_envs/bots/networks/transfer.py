"""Weights that play outside the options that they were trained for."""

from dataclasses import replace
from typing import TypeVar

from pyramid_envs.bots.base import check_fit
from pyramid_envs.bots.networks.policy import Policy
from pyramid_envs.bots.networks.value_network import ValueNetwork
from pyramid_envs.engine.game import Game

PREFIX = "transfer:"

Network = TypeVar("Network", bound=Policy | ValueNetwork)


def fitted(what: str, network: Network, game: Game, transfer: bool, name: str = "") -> Network:
    """The network for `game`. Other options need `transfer`, which the refusal offers by `name`."""
    trained_on = network.game
    is_same_game = (trained_on.name, trained_on.version) == (game.name, game.version)
    try:
        check_fit(what, trained_on, game)
    except ValueError as misfit:
        if not is_same_game:
            raise
        if not transfer:
            offer = f"{PREFIX}{name}" if name else f"its policy file, as {PREFIX}FILE"
            raise ValueError(f"{misfit}. Where its weights fit, {offer} plays anyway") from None
        try:
            return replace(network, game=game)
        except ValueError as size:
            raise ValueError(f"{misfit}, and its weights do not fit: {size}") from None
    return network


def nearest(networks: dict[str, Network], game: Game) -> str:
    """The name of the one with the most options like those of `game`."""

    def options_alike(name: str) -> int:
        return sum(game.options[key] == x for key, x in networks[name].game.options.items())

    return max(networks, key=options_alike)
