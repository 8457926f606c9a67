"""Our own networks: `expert` has one for each game and seat count, `pretrained` for two seats."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pyramid_envs.engine.game import Game, load
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.engine.meter import METER, Count
from pyramid_envs.games import GAMES
from pyramid_envs.nn.crafted import CraftedNetwork
from pyramid_envs.nn.policy import Policy
from pyramid_envs.nn.policy_file import load_policy
from pyramid_envs.nn.transfer import Network, fitted

NETWORKS = Path(__file__).parent / "experts"
PRETRAINED = Path(__file__).parent / "pretrained"


def expert_simulations(game: Game) -> int:
    """A position costs more to value with each seat, so it searches less with more."""
    return definition_of(game).search.simulations * 2 // game.num_players


@lru_cache(64)
def expert_network(game: Game, transfer: bool = False) -> CraftedNetwork:
    """Each file is named after the shipped config that trains it, and any earlier version."""
    files = NETWORKS.glob(f"{game.name}_td_{game.num_players}p*.safetensors")
    name, network = _nearest(files, game, "expert", "td", "search:400:RUN")
    try:
        return _fitted(name, network, game, transfer, "expert")
    except ValueError as misfit:
        raise ValueError(
            f"expert has no network for these options ({misfit}). Train one with "
            f"`pyramid-envs train {name.removesuffix('_v0')} --set options.NAME=VALUE --out RUN`, "
            f"and play it as search:{expert_simulations(game)}:RUN"
        ) from None


def pretrained_policy(game: Game, transfer: bool = False) -> Policy:
    METER.note(Count.BOTS)
    files = PRETRAINED.glob(f"{game.name}/*.safetensors")
    name, policy = _nearest(files, game, "pretrained", "ppo", "RUN")
    try:
        return _fitted(name, policy, game, transfer, "pretrained")
    except ValueError as misfit:
        raise ValueError(f"no pretrained policy fits this {game.name}; {misfit}") from None


def _nearest(files: Iterable[Path], game: Game, bot: str, algorithm: str, player: str) -> Any:
    """The name and the network of the file with the most options like those of `game`."""
    if not (networks := {file.stem: load_policy(file) for file in sorted(files)}):
        raise ValueError(
            f"there is no {bot} bot for {definition_of(game).title}. To train one, put "
            f"`game: {game.name}` and `algorithm: {algorithm}` in a YAML file, run "
            f"`pyramid-envs train FILE --out RUN`, and play it as {player}"
        )

    def options_alike(name: str) -> tuple[int, int]:
        alike = {key for key, x in networks[name].game.options.items() if game.options[key] == x}
        return len(alike - _changed_by_versions(game)), len(alike)

    return (name := max(networks, key=options_alike)), networks[name]


def _fitted(what: str, network: Network, game: Game, transfer: bool, bot: str) -> Network:
    """Ours serve every version, so they play with any value of an option that versions change."""
    as_trained = game.options | {
        key: network.game.options[key] for key in _changed_by_versions(game)
    }
    fitted(what, network, Game(game.name, network.game.version, as_trained), transfer, bot)
    return replace(network, game=game)


def _changed_by_versions(game: Game) -> set[str]:
    first, *later = (load(game.name, version=version).options for version in GAMES[game.name])
    return {key for key in first if any(each[key] != first[key] for each in later)}
