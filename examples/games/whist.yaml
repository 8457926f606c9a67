game: whist
algorithm: td
total_timesteps: 1e7
evaluation: {against: []}
