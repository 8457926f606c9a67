"""The algorithms, and the games that they learn from."""
