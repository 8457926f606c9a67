# Value learning from the rules and the observation alone.
game: snowman_meltdown
algorithm: td
total_timesteps: 9e6
num_envs: 1024
td:
  inputs: observation
  standing: false
  learning_rate: {start: 2e-3, end: 2e-5}
  batch_size: 1024
  exploration: 0.02
checkpoint_every: 3e6
evaluation: {every: 3e6, games: 400, against: heuristic}
