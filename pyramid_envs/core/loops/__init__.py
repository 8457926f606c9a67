"""Loops written once and compiled for each game: load them with `compiling.for_game`."""
