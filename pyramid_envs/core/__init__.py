"""What every game shares: positions, states, records and the compiled loops."""
