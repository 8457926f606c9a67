# Snowman by PPO, from the rules and the observation alone. Large batches average out the dice.
game: snowman
total_timesteps: 4e6
num_envs: 512
opponents: latest
network: {actor: [128, 64], critic: [128, 64]}
ppo:
  learning_rate: {start: 2e-3, end: 1e-4}
  batch_size: 2048
  n_epochs: 2
  gamma: 1
  gae_lambda: 0.7
checkpoint_every: 1e6
evaluation: {every: 4e5, games: 1000, against: heuristic}
