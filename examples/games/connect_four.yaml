game: connect_four
algorithm: td
total_timesteps: 9e7
evaluation: {against: []}
