"""The codes by which Python and the compiled loops agree on who plays a seat."""

# A table waits for a bot (its index, from 0), or for one of these.
CALLER, FINISHED, LOG_FULL = -1, -2, -3

# How a bot is run.
FROM_PYTHON, RANDOM, HEURISTIC = range(3)

# How many games may end before their first decision until `reset` gives up.
MAX_TRIES = 1000


def never_decides() -> RuntimeError:
    return RuntimeError(
        f"{MAX_TRIES:,} games in a row ended before your first decision; raise max_decisions"
    )
