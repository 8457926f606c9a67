"""Writing a list of moves."""

import numpy as np

from pyramid_envs.kit.position import Array
from pyramid_envs.support.compiling import rule


@rule
def offer(moves: Array, count: int, move: int) -> int:
    """Add a move to a list of `count`, and give the new count."""
    moves[np.uint64(count)] = move
    return count + 1
