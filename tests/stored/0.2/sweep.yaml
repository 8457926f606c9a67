config:
  game: snowball_fight
  options: {max_decisions: 40}
  algorithm: td
  total_timesteps: 32
  num_envs: 4
  td: {n_steps: 4, batch_size: 8}
  evaluation: {games: 2, against: [random]}
  device: cpu
seeds: [0]
