# Value learning from the rules and the observation alone.
game: martianopoly
algorithm: td
total_timesteps: 20e6
num_envs: 1024
td:
  inputs: observation
  standing: false
checkpoint_every: 4e6
evaluation: {every: 4e6, games: 400, against: heuristic}
