# stable-baselines3's DQN by self-play, on the model-free track. It learns without masks: an
# illegal action is replaced by a random one. When it is scored, it takes its best legal action.
algorithm: sb3
num_envs: 128
opponents: latest
sb3:
  class: DQN
  learning_rate: {start: 1e-3, end: 1e-4}
  buffer_size: 1e5
  learning_starts: 5e3
  batch_size: 256
  train_freq: 2
  n_steps: 3
  target_update_interval: 5e3
  exploration_fraction: 0.3
  policy_kwargs: {net_arch: [128, 128]}
