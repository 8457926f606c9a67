# pyramid-envs sweep examples/sweep.yaml
config:                # or a config file, or a shipped config's name
  game: freeze_tag
  total_timesteps: 2e5
  evaluation: {every: 4e4, games: 400}
seeds: [0, 1, 2]
grid:                  # every combination is trained with every seed
  ppo.learning_rate: [3e-4, 2e-3]
  shaping: [0, 1]
