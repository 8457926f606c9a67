game: martianopoly
version: 0
options:
  num_players: 2
  max_decisions: 2000
  nests:
  - 5
  - 5
  - 5
  - 5
  exact_points: false
algorithm: ppo
seed: 0
total_timesteps: 192
num_envs: 8
opponents:
  latest: 0.4
  past: 0.3
  heuristic: 0.3
shaping: 0.0
cancel_luck: false
initial_policy: null
network:
  actor:
  - 4
  critic:
  - 4
  activation: relu
  action_facts: true
ppo:
  learning_rate:
    start: 0.002
    end: 0.0001
  n_steps: 4
  batch_size: 16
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
  snapshot_every: 32
imitation: null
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
