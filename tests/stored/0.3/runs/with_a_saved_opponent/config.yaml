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
algorithm: ppo
seed: 0
total_timesteps: 192
num_envs: 8
opponents:
  /tmp/rival.safetensors: 1.0
shaping: 0.0
cancel_luck: false
initial_policy: null
network:
  actor:
  - 4
  critic:
  - 4
  activation: relu
  action_facts: false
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
  - /tmp/rival.safetensors
  deterministic: true
checkpoint_every: 200000
policy_dtype: float32
threads: 1
device: auto
format_version: 1
