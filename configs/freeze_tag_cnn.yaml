# Freeze Tag by sb3-contrib's MaskablePPO, with a convolution over the board.
game: freeze_tag
algorithm: sb3
total_timesteps: 1e6
num_envs: 256
opponents: {latest: 1, heuristic: 1}
shaping: 1
sb3:
  class: MaskablePPO
  learning_rate: {start: 2e-3, end: 1e-4}
  n_steps: 32
  batch_size: 1024
  n_epochs: 2
  gae_lambda: 0.6
  ent_coef: 0.01
  policy_kwargs:
    net_arch: [128]
    activation_fn: ReLU
    features_extractor_class: BoardCnn
    features_extractor_kwargs: {channels: 16}
evaluation: {every: 2e5, games: 400, against: [random, heuristic]}
