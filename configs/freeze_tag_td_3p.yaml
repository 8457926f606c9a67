# The network of `expert` for Freeze Tag at 3 seats.
game: freeze_tag
options: {num_players: 3}
algorithm: td
total_timesteps: 5e6
num_envs: 1024
checkpoint_every: 1e6
evaluation: {every: 1e6, games: 400, against: heuristic}
