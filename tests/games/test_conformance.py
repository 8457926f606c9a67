"""Complete games from an independent, plain-Python reading of the rules replay exactly."""

import gzip
import json
from pathlib import Path

import pytest

import pyramid_envs as pe

AS_WRITTEN = ["snowman_as_written", "martianopoly_as_written"]


@pytest.mark.parametrize("name", pe.list_games() + AS_WRITTEN)
def test_conformance_games_replay_exactly(name):
    with gzip.open(Path(__file__).parent / "conformance" / f"{name}.jsonl.gz") as lines:
        records = [json.loads(line) for line in lines]
    assert records
    for record in records:
        state = pe.load(record["game"], version=0, **record["options"]).new_state()
        for ply in record["plies"]:
            assert state.current_player == ply["player"]
            if ply["player"] == pe.CHANCE:
                assert state.chance_outcomes() == pytest.approx(ply["legal"], abs=1e-6)
            else:
                assert sorted(state.legal_moves()) == ply["legal"]
            state.play(ply["move"])
        assert state.is_over
        assert state.is_truncated == record["truncated"]
        assert state.returns() == pytest.approx(record["returns"], abs=1e-6)
        assert state.history == [ply["move"] for ply in record["plies"]]
