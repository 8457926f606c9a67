"""The keys under `td:` that depend on the game, and on each other."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from pyramid_envs.engine.checking.secrets import check_no_undeclared_secret
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of, refuse_secrets
from pyramid_envs.nn.crafted import MAX_WIDTH
from pyramid_envs.nn.dense import patterns_in
from pyramid_envs.nn.registered import NETWORKS
from pyramid_envs.nn.simd import SIMD_WIDTH
from pyramid_envs.nn.value_network import ValueNetwork
from pyramid_training.config.keys import Td

ON_THE_OBSERVATION: dict[str, Any] = {  # the defaults that differ from those for crafted inputs
    "net_arch": [128, 64],
    "learning_rate": {"start": 3e-3, "end": 5e-5},
    "td_lambda": 0.7,
    "n_steps": 16,
}
WITHOUT_CHANCE = {"exploration": 0.2}  # nothing else keeps self-play from repeating a few games


def completed(
    td: Td,
    game: Game,
    blaming: Callable[[str], AbstractContextManager[None]],
    is_registered: bool = True,
) -> Td:
    """With every default filled in. `blaming` puts an error down to a key."""
    definition, given = definition_of(game), td.model_dump(exclude_unset=True)
    inputs = td.inputs or ("crafted" if definition.encode and not td.network else "observation")
    standing = bool(definition.standing) if td.standing is None else td.standing
    with blaming("inputs"):
        if inputs == "crafted" and td.network:
            raise ValueError("a network of your own takes the observation")
        if inputs == "crafted" and not definition.encode:
            raise ValueError(f"{definition.title} has no crafted inputs")
    with blaming("standing"):
        if standing and not definition.standing:
            raise ValueError(f"{definition.title} has no standing")
    is_dense = inputs == "observation" and not td.network
    widths = given.get("net_arch", ON_THE_OBSERVATION["net_arch"])
    has_patterns = is_dense and any(patterns_in(game, widths))
    patterns = has_patterns if td.patterns is None else td.patterns
    with blaming("patterns"):
        if patterns and not has_patterns:
            raise ValueError("they need our own network, and an observation with a grid of cells")
    with blaming("network"):
        if td.network and is_registered:
            NETWORKS[td.network]
    with blaming("network_kwargs"):
        if td.network_kwargs and not td.network:
            raise ValueError(
                "these are the arguments of a `network` of your own, and none is named"
            )
    with blaming("net_arch"):
        if td.network and given.get("net_arch"):
            raise ValueError("a network of your own takes its sizes from network_kwargs")
        if inputs == "crafted":
            _check_crafted_widths(td.net_arch)
    defaults = ON_THE_OBSERVATION if inputs == "observation" else {}
    if not definition.chance_names:
        defaults = defaults | WITHOUT_CHANCE
    if td.network:
        defaults = defaults | {"net_arch": []}
    settled = {"inputs": inputs, "standing": standing, "patterns": patterns}
    return Td.model_validate(defaults | given | settled)


def check_td_may_play(game: Game) -> None:
    refuse_secrets(game, "TD", "Train it with `algorithm: ppo`, which is the default")
    check_no_undeclared_secret(game)


def starting_from(network: ValueNetwork, td: Td) -> Td:
    """The network supplies its own shape, which the keys that are given must agree with."""
    given = {key: x for key, x in td.model_dump(exclude_unset=True).items() if x is not None}
    own: dict[str, Any] = {"net_arch": [], "patterns": False, "network": None, "network_kwargs": {}}
    own |= network.settings()
    for key, value in own.items():
        if given.get(key, value) != value:
            raise ValueError(f"its td.{key} is {value}, and this config's is {given[key]}")
    return Td.model_validate({"standing": network.has_standing} | own | given)


def _check_crafted_widths(widths: list[int]) -> None:
    if len(widths) != 2 or any(width % SIMD_WIDTH or width > MAX_WIDTH for width in widths):
        raise ValueError(
            f"crafted inputs need two widths, each a multiple of {SIMD_WIDTH} up to {MAX_WIDTH}, "
            f"not {widths}; `inputs: observation` takes any"
        )
