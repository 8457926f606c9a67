# Piggyback Snowman by stable-baselines3's DQN. It has no masks, so it suits a game of few actions.
game: snowman
options: {variant: piggyback}
algorithm: sb3
total_timesteps: 5e5
num_envs: 64
opponents: heuristic
shaping: 1
cancel_luck: true
sb3:
  class: DQN
  learning_rate: {start: 1e-3, end: 1e-4}
  buffer_size: 2e5
  learning_starts: 1e4
  batch_size: 256
  train_freq: 2
  gamma: 0.9
  target_update_interval: 1e4
  exploration_fraction: 0.3
  policy_kwargs: {net_arch: [128, 128]}
evaluation: {every: 1e5, games: 1000, against: [random, heuristic]}
