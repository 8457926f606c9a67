"""How strong a player is, and what a game is like."""
