game: pig
algorithm: td
total_timesteps: 2e7
evaluation: {against: []}
