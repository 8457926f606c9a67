"""Weights that play outside the options that they were trained for."""

from dataclasses import replace
from typing import TypeAlias, TypeVar

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import check_fit
from pyramid_envs.nn.policy import Policy
from pyramid_envs.nn.registered import Sb3Policy
from pyramid_envs.nn.value_network import ValueNetwork

PREFIX = "transfer:"

SavedPolicy: TypeAlias = Policy | ValueNetwork | Sb3Policy
Network = TypeVar("Network", bound=SavedPolicy)


def fitted(what: str, network: Network, game: Game, transfer: bool, name: str = "") -> Network:
    """The network for `game`. Other options need `transfer`, which the refusal offers by `name`."""
    trained_on = network.game
    try:
        check_fit(what, trained_on, game)
    except ValueError as misfit:
        if trained_on.name != game.name:
            raise
        if not transfer:
            offer = f"{PREFIX}{name}" if name else f"its policy file, as {PREFIX}FILE"
            raise ValueError(f"{misfit}. Where its weights fit, {offer} plays anyway") from None
        try:
            return replace(network, game=game)
        except ValueError as size:
            raise ValueError(f"{misfit}, and its weights do not fit: {size}") from None
    return network
