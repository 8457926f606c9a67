# Snowball Fight! by PPO, from the rules and the observation alone. Games last thousands of
# decisions, so few are played at once, and each sees its ending sooner.
game: snowball_fight
total_timesteps: 8e6
num_envs: 128
opponents: latest
network: {actor: [128, 64], critic: [128, 64]}
ppo:
  learning_rate: {start: 2e-3, end: 1e-4}
  n_steps: 128
  batch_size: 1024
  n_epochs: 2
  gamma: 0.998
  gae_lambda: 0.9
checkpoint_every: 1e6
evaluation: {every: 8e5, games: 100, against: [random, heuristic]}
