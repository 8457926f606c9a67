game: snowman
version: 0
options:
  num_players: 2
  max_decisions: 2000
  variant: piggyback
  circuit_length: 24
  suns:
  - 3
  - 9
  - 15
  - 21
  play_on: false
seed: 4
total_timesteps: 576
num_envs: 6
opponents:
  latest: 0.4
  past: 0.3
  heuristic: 0.3
shaping: 1.0
cancel_luck: true
initial_policy: null
network:
  actor:
  - 3
  critic:
  - 2
  activation: tanh
  action_facts: false
ppo:
  learning_rate:
    start: 0.002
    end: 0.0001
  n_steps: 16
  batch_size: 48
  n_epochs: 2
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
  pool_size: 2
  snapshot_every: 96
imitation:
  bot: heuristic
  steps: 384
  teacher_share:
    start: 1.0
    end: 0.0
  learning_rate:
    start: 0.003
    end: 0.0005
  batch_size: 48
  n_epochs: 1
  smoothing: 0.02
evaluation:
  every: 200000
  games: 400
  against: []
  deterministic: true
checkpoint_every: 288
policy_dtype: float32
threads: 1
device: cpu
format_version: 1
