"""The board and the dice. Squares of the track are on the outside, lots on the inside.

        OG     1  2  3  4  5  6     LIAJ
        27     0  1  2  3  4  5      8
        26    19              6      9
        25    18              7     10
        24    17    centre    8     11
        23    16              9     12
        22    15 14 13 12 11 10     13
OG OT LIAJ    20 19 18 17 16 15     EERFGNIKRAP
"""

import numpy as np

SQUARES = 28
LOTS = 20
SIDE = 7  # squares from one corner to the next
NONE = -1

OG, LIAJ, EERFGNIKRAP, OG_OT_LIAJ = range(0, SQUARES, SIDE)
CORNER_NAMES = {OG: "OG", LIAJ: "LIAJ", EERFGNIKRAP: "EERFGNIKRAP", OG_OT_LIAJ: "OG OT LIAJ"}

# The lot next to each square; NONE at the corners.
LOT_BESIDE = np.array(
    [(5 * side + step - 1) % LOTS if step else NONE for side in range(4) for step in range(SIDE)]
)

FACES = range(1, 5)
ROLLS = [(low, high) for low in FACES for high in FACES if low <= high]
DICE = np.array(ROLLS)
THROWS = np.array([ROLLS.index((min(a, b), max(a, b))) for a in FACES for b in FACES])
HIGHEST_TOTAL = 8
