"""Which entries of an observation are about which action: see `bots.policy.action_facts`."""

from collections.abc import Iterator

import numpy as np

from pyramid_envs.kit import Array

from .board import LOTS


def action_facts(entries: dict[str, Array]) -> Iterator[dict[str, Array]]:
    seats, colours = len(entries["turn"]), range(len(entries["rents"]))

    def of_piece(colour: int, size: int) -> dict[str, Array]:
        of_colour = [entries[name][colour] for name in ("lead", "rents", "trees", "exposure")]
        return {
            f"piece of {size + 1}": np.hstack(
                [*of_colour, entries["here"][LOTS + colour], *entries["hand"][:seats, colour]]
            )
        }

    for lot in range(LOTS):  # collect
        yield {
            "colour": entries["lot_colour"][:, lot],
            "height": entries["lot_height"][0, :, lot],
            "stakes": entries["lot_stakes"][:, lot],
            "here": entries["here"][lot],
        }
    pieces = [of_piece(colour, size) for colour in colours for size in range(3)]
    yield from [{}] * (seats - 1)  # rob
    yield from pieces  # take
    yield from (of_piece(colour, 2) for colour in colours)  # build
    yield from pieces  # pay
