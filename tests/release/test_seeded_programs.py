"""A seeded program sees what it saw in release 0.1: dice, observations, rewards and bots' moves."""

from functools import cache

import pytest

from tests.release.programs import PROGRAMS, STORED, differences, read_json, run_program


@cache
def pins(game):
    return read_json(STORED / "pins" / f"{game}.json")


@pytest.mark.parametrize(("game", "label"), [(g, label) for g in PROGRAMS for label in pins(g)])
def test_a_program_sees_what_it_saw(game, label):
    assert differences(run_program(game, label), pins(game)[label]) == []


@pytest.mark.parametrize("game", PROGRAMS)
def test_every_program_is_pinned(game):
    assert list(PROGRAMS[game]) == list(pins(game))


def test_a_result_may_gain_keys_and_nothing_else():
    pin = {"seats": [{"mean": 0.5}], "moves": "a, b"}
    assert not differences({"seats": [{"mean": 0.5, "new": 1}], "moves": "a, b", "new": 2}, pin)
    assert differences({"seats": [{"mean": 0.501}], "moves": "a, b"}, pin)
    assert differences({"seats": [{"mean": 0.5}] * 2, "moves": "a, b"}, pin)
    assert differences({"seats": [{"mean": 0.5}], "moves": "a, c"}, pin)
    assert differences({"seats": [{"mean": 0.5}]}, pin)
