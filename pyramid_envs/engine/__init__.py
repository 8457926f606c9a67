"""Games, states, positions and records, and the compiled loops that play them."""
