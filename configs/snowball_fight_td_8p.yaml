# The network of `expert` for Snowball Fight! at 8 seats.
game: snowball_fight
options: {num_players: 8}
algorithm: td
total_timesteps: 10e6
num_envs: 1024
td:
  gamma: 0.999
  batch_size: 1024
checkpoint_every: 1e6
evaluation: {every: 5e6, games: 80, against: heuristic}
