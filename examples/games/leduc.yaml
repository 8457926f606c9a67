game: leduc
total_timesteps: 6e6
checkpoint_every: 2e6
evaluation: {against: []}
