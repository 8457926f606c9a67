# The network of `expert` for Martianopoly at 2 seats.
game: martianopoly
options: {num_players: 2}
algorithm: td
total_timesteps: 50e6
num_envs: 1024
td:
  net_arch: [128, 64]
  learning_rate: {start: 3e-3, end: 1e-5}
  batch_size: 1024
checkpoint_every: 5e6
evaluation: {every: 25e6, games: 400, against: heuristic}
