game: connect_four
algorithm: td
total_timesteps: 2.7e7
evaluation: {against: []}
