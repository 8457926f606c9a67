game: goofspiel
total_timesteps: 2e6
evaluation: {against: [random]}
