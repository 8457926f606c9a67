# Value learning from the rules and the observation alone.
game: freeze_tag
algorithm: td
total_timesteps: 48e6
num_envs: 1024
td:
  inputs: observation
  standing: false
  patterns: false
  net_arch: [256, 64]
  learning_rate: {start: 2.5e-3, end: 2e-5}
  batch_size: 1024
  td_lambda: 0.6
  exploration: {start: 0.03, end: 0.005}
checkpoint_every: 8e6
evaluation: {every: 8e6, games: 400, against: heuristic}
