config:
  game: snowman
  options: {circuit_length: 8, variant: piggyback}
  total_timesteps: 32
  num_envs: 4
  network: {actor: [2], critic: [2]}
  ppo: {n_steps: 4, batch_size: 8}
  self_play: {snapshot_every: 16}
  evaluation: {games: 2, against: [random]}
  device: cpu
seeds: [0]
