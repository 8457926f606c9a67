game: freeze_tag
algorithm: td
total_timesteps: 6e5
num_envs: 256
td:
  network: conv_value
  network_kwargs: {channels: 16}
  standing: false
  batch_size: 256
evaluation: {against: [random, heuristic]}
