# Two-player Freeze Tag by self-play alone: no bot is an opponent or a teacher.
game: freeze_tag
total_timesteps: 8e6
num_envs: 1024
opponents: {latest: 0.8, past: 0.2}
self_play: {pool_size: 3, snapshot_every: 4e5}
shaping: 1
network: {actor: [256, 128], critic: [128, 64]}
ppo:
  learning_rate: {start: 2e-3, end: 5e-5}
  n_steps: 16
  batch_size: 1024
  n_epochs: 2
  gae_lambda: 0.7
  ent_coef: {start: 0.02, end: 0.003}
checkpoint_every: 1e6
evaluation: {every: 5e5, games: 400}
policy_dtype: float16
