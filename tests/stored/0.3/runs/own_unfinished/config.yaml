game: stored_nim
version: 0
options:
  num_players: 2
  max_decisions: 2000
algorithm: td
seed: 0
total_timesteps: 192
num_envs: 8
initial_policy: null
td:
  inputs: observation
  standing: false
  net_arch: []
  network: stored_network
  network_kwargs: {}
  simulations: 0
  learning_rate:
    start: 0.003
    end: 5e-05
  n_steps: 4
  batch_size: 512
  n_epochs: 1
  td_lambda: 0.7
  gamma: 1.0
  exploration: 0.2
evaluation:
  every: 200000
  games: 4
  against:
  - random
  deterministic: true
checkpoint_every: 200000
policy_dtype: float32
threads: 1
device: auto
format_version: 1
