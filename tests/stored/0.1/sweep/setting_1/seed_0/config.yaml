game: snowman
version: 0
options:
  num_players: 2
  max_decisions: 2000
  variant: piggyback
  circuit_length: 8
  suns: []
  play_on: false
seed: 0
total_timesteps: 32
num_envs: 4
opponents:
  latest: 0.4
  past: 0.3
  heuristic: 0.3
shaping: 0.0
cancel_luck: false
initial_policy: null
network:
  actor:
  - 2
  critic:
  - 2
  activation: relu
ppo:
  learning_rate:
    start: 0.002
    end: 0.0001
  n_steps: 4
  batch_size: 8
  n_epochs: 3
  gamma: 0.995
  gae_lambda: 0.9
  clip_range: 0.2
  clip_range_vf: null
  normalize_advantage: true
  ent_coef: 0.01
  vf_coef: 0.5
  max_grad_norm: 0.5
  target_kl: null
self_play:
  pool_size: 6
  snapshot_every: 16
imitation: null
evaluation:
  every: 200000
  games: 2
  against:
  - random
  deterministic: true
checkpoint_every: 200000
policy_dtype: float32
threads: 1
device: cpu
format_version: 1
