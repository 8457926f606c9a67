game: snowman
version: 0
options:
  num_players: 4
  max_decisions: 2000
  variant: basic
  circuit_length: 12
  suns: []
  play_on: true
seed: 3
total_timesteps: 576
num_envs: 6
opponents:
  past: 2.0
  mcts:4: 1.0
shaping: 0.0
cancel_luck: false
initial_policy: null
network:
  actor:
  - 6
  - 4
  critic:
  - 4
  activation: relu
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
  every: 192
  games: 8
  against:
  - random
  deterministic: true
checkpoint_every: 288
policy_dtype: float32
threads: 1
device: cpu
format_version: 1
