# Two-player Snowman Meltdown. The network copies the heuristic, and then learns to beat it.
game: snowman_meltdown
total_timesteps: 8e6
num_envs: 1024
opponents: {heuristic: 0.8, latest: 0.2}
shaping: 1
network: {actor: [256, 128], critic: [128, 64]}
imitation: {steps: 1.5e6}
ppo:
  learning_rate: {start: 1e-3, end: 2e-5}
  n_steps: 16
  batch_size: 2048
  n_epochs: 2
  gae_lambda: 0.7
  ent_coef: {start: 0.01, end: 0.002}
checkpoint_every: 1e6
evaluation: {every: 5e5, games: 1000}
policy_dtype: float16
