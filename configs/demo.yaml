# What `make demo` trains: about two minutes of Freeze Tag on one core.
game: freeze_tag
total_timesteps: 2.5e6
num_envs: 1024
opponents: heuristic
shaping: 1
network: {actor: [256, 128], critic: [128, 64], action_facts: true}
ppo:
  n_steps: 16
  batch_size: 1024
  n_epochs: 2
  gae_lambda: 0.6
  ent_coef: {start: 0.03, end: 0.005}
checkpoint_every: 1e6
evaluation: {every: 5e5}
