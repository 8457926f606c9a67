# The network of `expert` for Snowman Meltdown at 2 seats.
game: snowman_meltdown
options: {num_players: 2}
algorithm: td
total_timesteps: 6e6
num_envs: 1024
checkpoint_every: 1e6
evaluation: {every: 2e6, games: 400, against: heuristic}
