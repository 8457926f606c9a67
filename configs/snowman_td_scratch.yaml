# Value learning from the rules and the observation alone.
game: snowman
algorithm: td
total_timesteps: 3e6
num_envs: 512
td:
  inputs: observation
  standing: false
checkpoint_every: 1e6
evaluation: {every: 1e6, games: 400, against: heuristic}
