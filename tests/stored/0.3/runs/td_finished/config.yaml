game: snowman
version: 0
options:
  num_players: 2
  max_decisions: 2000
  variant: basic
  circuit_length: 24
  suns:
  - 3
  - 9
  - 15
  - 21
  play_on: false
  assemble_first: false
algorithm: td
seed: 0
total_timesteps: 192
num_envs: 8
initial_policy: null
td:
  inputs: observation
  standing: true
  net_arch:
  - 4
  network: null
  network_kwargs: {}
  simulations: 0
  learning_rate:
    start: 0.003
    end: 5e-05
  n_steps: 4
  batch_size: 16
  n_epochs: 1
  td_lambda: 0.7
  gamma: 1.0
  exploration: 0.05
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
