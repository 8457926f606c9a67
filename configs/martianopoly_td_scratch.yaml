# Value learning from the rules and the observation alone.
game: martianopoly
algorithm: td
total_timesteps: 40e6
num_envs: 1024
td:
  inputs: observation
  standing: false
  learning_rate: {start: 1.5e-3, end: 1e-5}
  batch_size: 1024
checkpoint_every: 8e6
evaluation: {every: 8e6, games: 1000, against: heuristic}
