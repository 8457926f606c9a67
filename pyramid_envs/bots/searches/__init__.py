"""The three searches: over afterstates, by PUCT, and that of the `mcts` bot."""
