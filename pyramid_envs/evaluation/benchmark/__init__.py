"""The benchmark's tasks, and a player's score at each."""
