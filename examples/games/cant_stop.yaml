game: cant_stop
algorithm: td
total_timesteps: 2e6
evaluation: {against: []}
