# Value learning from the rules and the observation alone.
game: snowball_fight
algorithm: td
total_timesteps: 40e6
num_envs: 512
td:
  inputs: observation
  standing: false
  patterns: false  # they cost as much time here as they save
  learning_rate: {start: 1.5e-3, end: 2e-5}
  n_steps: 32
  batch_size: 1024
  td_lambda: 0.85
  gamma: 0.999
checkpoint_every: 8e6
evaluation: {every: 8e6, games: 100, against: heuristic}
