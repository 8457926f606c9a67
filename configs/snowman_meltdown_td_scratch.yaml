# Value learning from the rules and the observation alone.
game: snowman_meltdown
algorithm: td
total_timesteps: 36e6
num_envs: 1024
td:
  inputs: observation
  standing: false
  learning_rate: {start: 4e-3, end: 2e-5}
  batch_size: 1024
  exploration: {start: 0.02, end: 0.002}
checkpoint_every: 6e6
evaluation: {every: 6e6, games: 400, against: heuristic}
