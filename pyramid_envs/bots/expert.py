"""The networks of the `expert` bot: one for each table, that is, each game and seat count."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from pyramid_envs.bots.base import check_fit
from pyramid_envs.bots.policy_file import load_policy
from pyramid_envs.bots.value_network import ValueNetwork
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import definition_of, unamended

NETWORKS = Path(__file__).parent / "experts"


def expert_simulations(game: Game) -> int:
    """A position costs more to value with each seat, so larger tables search less."""
    return definition_of(game).search.simulations * 2 // game.num_players


@cache
def expert_network(game: Game) -> ValueNetwork:
    """Each file is named after the shipped config that trains it."""
    table = f"{game.name}_td_{game.num_players}p"
    misfits = []
    for file in sorted(NETWORKS.glob(f"{table}*.safetensors")):
        network = load_policy(file)
        assert isinstance(network, ValueNetwork)
        try:
            check_fit(file.stem, network.game, unamended(game))
            return replace(network, game=game)
        except ValueError as misfit:
            misfits.append(f" ({misfit})")
    raise ValueError(
        f"expert has no network for these options{''.join(misfits[:1])}. Train one with "
        f"`pyramid-envs train {table} --set options.NAME=VALUE --out RUN`, "
        f"and play it as search:{expert_simulations(game)}:RUN"
    )
