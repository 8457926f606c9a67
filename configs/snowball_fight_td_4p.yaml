# The network of `expert` for Snowball Fight! at 4 seats.
game: snowball_fight
options: {num_players: 4}
algorithm: td
total_timesteps: 3e6
num_envs: 1024
td:
  gamma: 0.999
checkpoint_every: 1e6
evaluation: {every: 1e6, games: 80, against: heuristic}
