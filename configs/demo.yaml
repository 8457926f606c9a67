# What `make demo` trains: MaskablePPO with the game's defaults, from random weights.
game: freeze_tag
total_timesteps: 2e6
checkpoint_every: 1e6
evaluation: {every: 4e5, games: 1000, against: heuristic}
