# Snowman Meltdown by PPO, from the rules and the observation alone.
game: snowman_meltdown
total_timesteps: 6e6
num_envs: 512
opponents: latest
network: {actor: [128, 64], critic: [128, 64], action_facts: true}
ppo:
  learning_rate: {start: 3e-3, end: 1e-4}
  batch_size: 1024
  n_epochs: 2
  gamma: 0.99
  gae_lambda: 0.85
checkpoint_every: 1e6
evaluation: {every: 6e5, games: 400, against: heuristic}
