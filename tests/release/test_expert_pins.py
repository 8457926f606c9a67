"""`expert` chooses as it did in release 0.2, and values positions alike."""

from pathlib import Path

import pytest

import pyramid_envs as pe
from tests.release.programs import read_json
from tests.support import random_walk
from tools.ladder import TABLES

PINS = Path(__file__).with_name("expert_pins.json")


def opinions(game):
    """Of six decisions, spread over the start of a random game."""
    walk = zip(range(400), random_walk(game, 0), strict=False)
    states = [state.copy() for _, state in walk if len(state.legal_actions()) > 1]
    positions = pe.Positions(states[:: -(-len(states) // 6)])
    found = {
        spec: pe.make_bot(spec, game, seed=0).act_batch(positions).tolist()
        for spec in ("expert", "expert:0")
    }
    values = pe.Search(game, "expert", 0).run(positions).values[:, 0]
    return found | {"values": values.round(5).tolist()}


@pytest.mark.parametrize("name", TABLES)
def test_expert_is_unchanged(name):
    found, pinned = opinions(TABLES[name]), read_json(PINS)[name]
    assert found.pop("values") == pytest.approx(pinned.pop("values"), abs=1e-4)
    assert found == pinned
