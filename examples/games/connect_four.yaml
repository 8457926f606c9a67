game: connect_four
algorithm: td
total_timesteps: 1e8
evaluation: {against: []}
