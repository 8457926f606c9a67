game: snowball_fight
version: 0
options:
  num_players: 3
  max_decisions: 100
seed: 2
total_timesteps: 576
num_envs: 6
opponents:
  heuristic: 2.0
  random: 1.0
  latest: 1.0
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
imitation: null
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
