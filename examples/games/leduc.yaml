game: leduc
total_timesteps: 2e7
checkpoint_every: 2e6
evaluation: {against: []}
