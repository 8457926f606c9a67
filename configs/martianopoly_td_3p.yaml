# The network of `expert` for Martianopoly at 3 seats.
game: martianopoly
options: {num_players: 3}
algorithm: td
total_timesteps: 6e6
num_envs: 1024
td:
  learning_rate: {start: 5e-3, end: 5e-5}
  batch_size: 512
checkpoint_every: 1e6
evaluation: {every: 2e6, games: 400, against: heuristic}
