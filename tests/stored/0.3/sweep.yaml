config:
  game: martianopoly
  total_timesteps: 64
  num_envs: 1
  network: {actor: [4], critic: [4]}
  evaluation: {games: 2, against: [random]}
seeds: [0]
grid:
  ppo.n_epochs: [1, 2]
