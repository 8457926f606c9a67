# Two-player Freeze Tag, from scratch, against the heuristic and itself.
game: freeze_tag
total_timesteps: 6e6
num_envs: 1024
opponents: {heuristic: 0.6, latest: 0.4}
shaping: 1
network: {actor: [256, 128], critic: [256, 64], action_facts: true}
ppo:
  learning_rate: {start: 2e-3, end: 2e-5}
  n_steps: 16
  batch_size: 2048
  n_epochs: 2
  gae_lambda: 0.6
  ent_coef: {start: 0.03, end: 0.005}
checkpoint_every: 1e6
evaluation: {every: 1e6, games: 1000}
policy_dtype: float16
