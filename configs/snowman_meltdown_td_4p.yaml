# The network of `expert` for Snowman Meltdown at 4 seats.
game: snowman_meltdown
options: {num_players: 4}
algorithm: td
total_timesteps: 10e6
num_envs: 1024
checkpoint_every: 1e6
evaluation: {every: 5e6, games: 400, against: heuristic}
