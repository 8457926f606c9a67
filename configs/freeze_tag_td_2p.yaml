# The network of `expert` for Freeze Tag at 2 seats.
game: freeze_tag
options: {num_players: 2}
algorithm: td
total_timesteps: 56e6
num_envs: 1024
td:
  net_arch: [192, 64]
  batch_size: 1024
checkpoint_every: 4e6
evaluation: {every: 14e6, games: 400, against: heuristic}
