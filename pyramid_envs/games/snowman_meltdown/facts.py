"""Which entries of an observation are about which action: see `bots.policy.action_facts`."""

from collections.abc import Iterator

from pyramid_envs.kit import Array

from .board import CELLS, WIDTH
from .by_slot import SLOTS


def action_facts(entries: dict[str, Array]) -> Iterator[dict[str, Array]]:
    for slot in range(SLOTS):
        for cell in range(CELLS):
            rank, file = divmod(cell, WIDTH)
            yield {
                "move": entries["moves"][slot, rank, file],
                "mover": entries["slots"][slot],
                **{n: entries[n][..., rank, file] for n in ("cells", "snowmen", "tile_values")},
            }
    for action in ("melt", "field"):
        for slot in range(SLOTS):
            yield {action: entries["slots"][slot]}
