"""The networks of the `expert` bot: one for each table, that is, each game and seat count."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from pyramid_envs.bots.base import check_fit
from pyramid_envs.bots.networks.policy_file import load_policy
from pyramid_envs.bots.networks.value_network import ValueNetwork
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import definition_of, unamended

NETWORKS = Path(__file__).parent / "experts"


def expert_simulations(game: Game) -> int:
    """A position costs more to value with each seat, so larger tables search less."""
    return definition_of(game).search.simulations * 2 // game.num_players


@cache
def expert_network(game: Game) -> ValueNetwork:
    """Each file is named after the shipped config that trains it."""
    files = sorted(NETWORKS.glob(f"{game.name}_td_{game.num_players}p*.safetensors"))
    networks = {file.stem: load_policy(file) for file in files}
    wanted = unamended(game)

    def options_alike(table: str) -> int:
        return sum(wanted.options[key] == x for key, x in networks[table].game.options.items())

    network = networks[table := max(networks, key=options_alike)]
    assert isinstance(network, ValueNetwork)
    try:
        check_fit(table, network.game, wanted)
    except ValueError as misfit:
        raise ValueError(
            f"expert has no network for these options ({misfit}). Train one with "
            f"`pyramid-envs train {table} --set options.NAME=VALUE --out RUN`, "
            f"and play it as search:{expert_simulations(game)}:RUN"
        ) from None
    return replace(network, game=game)
