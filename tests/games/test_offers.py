"""The kit's ways of writing a list agree with the plain one, and keep to the room that they ask."""

import numpy as np
import pytest

from pyramid_envs.kit import entry
from pyramid_envs.kit.offers import AT_ONCE, offer_all, offer_copies, offer_from, offer_many

UNTOUCHED = -7
TABLE = np.arange(100, 164, dtype=np.int16)


@entry
def offer_each_way(lists, members):
    return (
        offer_all(lists[0], 1, 100, members),
        offer_many(lists[1], 1, 100, members, 15),
        offer_many(lists[2], 1, 100, members, 64),
        offer_from(lists[3], 1, TABLE, members),
    )


@pytest.mark.parametrize("members", [0, 1, 255, 256, 0x8001_8080, 1 << 62, -(1 << 63), -1])
def test_a_set_is_listed_in_order(members):
    lists = np.full((4, 80), UNTOUCHED, np.int16)
    expected = [UNTOUCHED, *(100 + member for member in range(64) if members >> member & 1)]
    for moves, count in zip(lists, offer_each_way(lists, members), strict=True):
        assert moves[:count].tolist() == expected
        assert (moves[count + AT_ONCE :] == UNTOUCHED).all()


@pytest.mark.parametrize("copies", [0, 1, 8, 9, 20])
def test_an_outcome_is_listed_as_often_as_its_weight(copies):
    moves = np.full(40, UNTOUCHED, np.int16)
    count = offer_copies(moves, 1, 5, copies)
    assert moves[:count].tolist() == [UNTOUCHED] + [5] * copies
    assert (moves[count + AT_ONCE :] == UNTOUCHED).all()
