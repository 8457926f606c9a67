"""Which entries of an observation are about which action: see `bots.policy.action_facts`."""

from collections.abc import Iterator

from pyramid_envs.kit import Array

from .board import CELLS, DROPS, EXITS, STEPS


def action_facts(entries: dict[str, Array]) -> Iterator[dict[str, Array]]:
    uncovered, frozen = (entries[name].reshape(-1, CELLS) for name in ("uncovered", "frozen"))
    for source, target in STEPS + EXITS + DROPS:
        facts: dict[str, Array] = {}
        if source < CELLS:
            facts |= {"mover": uncovered[:3, source], "freed": frozen[:, source]}
        if target < CELLS:
            facts["met"] = uncovered[:, target]
        yield facts
