# Close to `expert`'s two-seat network, in a fraction of its time.
game: freeze_tag
algorithm: td
total_timesteps: 22e6
num_envs: 1024
td:
  net_arch: [192, 64]
  learning_rate: {start: 5e-3, end: 2e-5}
  batch_size: 1024
  exploration: {start: 0.06, end: 0.02}
checkpoint_every: 4e6
evaluation: {every: 11e6, games: 400, against: "expert:0"}
