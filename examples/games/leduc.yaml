game: leduc
total_timesteps: 1.5e7
checkpoint_every: 2e6
evaluation: {against: []}
