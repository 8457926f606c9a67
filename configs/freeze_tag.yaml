# Two-player Freeze Tag. docs/config.md explains every key.
game: freeze_tag
options: {num_players: 2}
seed: 0
total_timesteps: 2e6
num_envs: 256
opponents: {latest: 0.4, past: 0.3, heuristic: 0.3}
checkpoint_every: 2e5
evaluation: {every: 2e5, games: 400, against: [random, heuristic]}
