# The network of `expert` for Martianopoly at 4 seats.
game: martianopoly
options: {num_players: 4}
algorithm: td
total_timesteps: 16e6
num_envs: 1024
td:
  learning_rate: {start: 3e-3, end: 1e-5}
  batch_size: 1024
checkpoint_every: 1e6
evaluation: {every: 8e6, games: 400, against: heuristic}
