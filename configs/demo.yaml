# What `make demo` trains: under a minute of Freeze Tag on one core.
game: freeze_tag
algorithm: td
total_timesteps: 2e6
num_envs: 1024
checkpoint_every: 1e6
evaluation: {every: 5e5, against: heuristic}
