# The network of `expert` for piggyback Snowman at 2 seats.
game: snowman
options: {num_players: 2, variant: piggyback}
algorithm: td
total_timesteps: 2.5e6
num_envs: 1024
td:
  learning_rate: {start: 5e-3, end: 2e-5}
checkpoint_every: 1e6
evaluation: {every: 1e6, games: 400, against: heuristic}
